-- As format version 1 wrote it, with a timer's reply waiting. Never regenerate this file.
BEGIN TRANSACTION;
CREATE TABLE dialogue_format (version INTEGER);
INSERT INTO "dialogue_format" VALUES(1);
CREATE TABLE dialogue_sessions (
    key TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    updated DOUBLE PRECISION NOT NULL,
    due DOUBLE PRECISION,
    mail DOUBLE PRECISION
);
INSERT INTO "dialogue_sessions" VALUES('test','{"lang":"en","state":{"count":1},"history":[{"user":"count","bot":"1"},{"user":"timer 60","bot":"set"},{"user":"","bot":"event ring {\"after\": \"60\"}"}],"timers":[],"last_seen":1799067326.6551328,"last_reply":"timer:10066be9e50e6e8e","outbox":[{"session":"test","id":"timer:10066be9e50e6e8e","type":"reply","text":"event ring {\"after\": \"60\"}","lang":"en","source":"puppet","understanding":{"in_scope":false,"labels":{},"ranking":{},"slots":[]},"event":"ring","errors":[],"timings":{"respond:puppet":2.566}}]}',1.79906738766276192665e+09,NULL,1.79906738766276192665e+09);
CREATE TABLE dialogue_turns (
    number INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    request TEXT NOT NULL,
    answer TEXT,
    delivered INTEGER,
    UNIQUE (session, id)
);
INSERT INTO "dialogue_turns" VALUES(1,'test','a',1.7990673266402339935e+09,'"count"','{"session":"test","id":"a","type":"reply","text":"1","lang":"en","source":"puppet","understanding":{"in_scope":true,"labels":{"intent":{"name":"count","confidence":0.9}},"ranking":{},"slots":[]},"errors":[],"timings":{"tokenize:english":1.059,"understand:puppet":1.434,"respond:puppet":6.642}}',NULL);
INSERT INTO "dialogue_turns" VALUES(2,'test','t',1.79906732665513277051e+09,'"timer 60"','{"session":"test","id":"t","type":"reply","text":"set","lang":"en","source":"puppet","understanding":{"in_scope":true,"labels":{"intent":{"name":"timer","confidence":0.9}},"ranking":{},"slots":[]},"errors":[],"timings":{"tokenize:english":0.273,"understand:puppet":0.138,"respond:puppet":2.669}}',NULL);
INSERT INTO "dialogue_turns" VALUES(3,'test','timer:10066be9e50e6e8e',1.79906738765962362293e+09,'"{\"name\":\"ring\",\"data\":{\"after\":\"60\"}}"','{"session":"test","id":"timer:10066be9e50e6e8e","type":"reply","text":"event ring {\"after\": \"60\"}","lang":"en","source":"puppet","understanding":{"in_scope":false,"labels":{},"ranking":{},"slots":[]},"event":"ring","errors":[],"timings":{"respond:puppet":2.566}}',NULL);
CREATE INDEX dialogue_due ON dialogue_sessions (due) WHERE due IS NOT NULL;
CREATE INDEX dialogue_mail ON dialogue_sessions (mail) WHERE mail IS NOT NULL;
COMMIT;
