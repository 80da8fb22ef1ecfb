-- A database as format version 1 wrote it. Never regenerate this file.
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
INSERT INTO "dialogue_sessions" VALUES('test','{"lang":"en","state":{"count":1},"history":[{"user":"count","bot":"1"},{"user":"timer 60","bot":"set"}],"timers":[{"name":"60","due":1700000060.0,"event":{"name":"ring","data":{"after":"60"}}}],"last_seen":1700000000.0,"last_reply":"t","outbox":[]}',1700000000.0,1700000060.0,NULL);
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
INSERT INTO "dialogue_turns" VALUES(1,'test','a',1700000000.0,'"count"','{"session":"test","id":"a","type":"reply","text":"1","lang":"en","source":"puppet","understanding":{"in_scope":true,"labels":{"intent":{"name":"count","confidence":0.9}},"ranking":{},"slots":[]},"errors":[],"timings":{"tokenize:english":0.602,"understand:puppet":7.406,"respond:puppet":14.411}}',NULL);
INSERT INTO "dialogue_turns" VALUES(2,'test','t',1700000000.0,'"timer 60"','{"session":"test","id":"t","type":"reply","text":"set","lang":"en","source":"puppet","understanding":{"in_scope":true,"labels":{"intent":{"name":"timer","confidence":0.9}},"ranking":{},"slots":[]},"errors":[],"timings":{"tokenize:english":0.212,"understand:puppet":0.111,"respond:puppet":7.248}}',NULL);
CREATE INDEX dialogue_due ON dialogue_sessions (due) WHERE due IS NOT NULL;
CREATE INDEX dialogue_mail ON dialogue_sessions (mail) WHERE mail IS NOT NULL;
COMMIT;
