"""Speaks the format of JUMAN++, with a dictionary of one word, and fails on request."""

import re
import sys
import time

if "-v" in sys.argv:
    sys.exit("Stand-in Version: 2.0.0-rc4")
sys.stdin.reconfigure(encoding="utf-8")
sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
for line in sys.stdin:
    if "落ちる" in line or len(line.encode()) > 4096:
        sys.exit(1)
    if "止まる" in line:
        time.sleep(60)
    for word in re.findall("子ども|[ａ-ｚ]+|.", "" if "--no-words" in sys.argv else line):
        if word == "子ども":
            print(
                '子ども こども 子ども 名詞 6 普通名詞 1 * 0 * 0 "代表表記:子供/こども カテゴリ:人"'
            )
            print("@ 子ども しども 子ども 名詞 6 普通名詞 1 * 0 * 0 NIL")
        else:
            print(word, word, word, "未定義語 15 その他 1 * 0 * 0 NIL")
    print("EOS")
