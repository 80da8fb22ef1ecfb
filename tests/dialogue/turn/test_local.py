from dialogue import LocalPipeline, Plugin, Understanding, hook, in_thread


def test_a_hook_that_uses_a_thread_does_its_work_once():
    calls = []

    class Understander:
        @hook
        async def understand(self, text):
            await in_thread(calls.append, text)
            return Understanding(in_scope=True)

    pipeline = LocalPipeline([Plugin("mine", Understander())], understand=True)
    assert all(pipeline.understand(text, ["en"]).in_scope for text in "ab")
    assert calls == ["a", "b"]
