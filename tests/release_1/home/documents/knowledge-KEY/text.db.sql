PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE documents (
        name TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL, cover TEXT NOT NULL,
        problem TEXT, awaits_vectors INTEGER NOT NULL
    );
INSERT INTO "documents" VALUES('preferences.md','546 1798280706159080082 1798280706159080082','63da56afb4211a36a7785f2b5a53025dfdb26ee7066581bce544644b0fa3d1a8','{"form":null,"names":[],"tickers":[],"year":null,"quarter":null}',NULL,0);
INSERT INTO "documents" VALUES('fizzwick.md','57 1798280706159791096 1798280706159791096','7df3495ae75a820305d012106fe4463cdde38fdc8c800b50e9b012dc28bffa0f','{"form":null,"names":[],"tickers":[],"year":null,"quarter":null}',NULL,0);
INSERT INTO "documents" VALUES('sandlewick.md','62 1798280706159880914 1798280706159880914','e9912f8eede311d83c179ac800769cb40fb540f504e6885d60938ea134127654','{"form":null,"names":[],"tickers":[],"year":null,"quarter":null}',NULL,0);
CREATE TABLE blocks (
        id INTEGER PRIMARY KEY, document TEXT NOT NULL, page INTEGER NOT NULL, section TEXT,
        statements TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL
    );
INSERT INTO "blocks" VALUES(1,'fizzwick.md',1,NULL,'','fizzwick','Fizzwick buys all of its cans from one supplier in Ohio.');
INSERT INTO "blocks" VALUES(2,'sandlewick.md',1,NULL,'','sandlewick','Sandlewick''s founder will retire, and has named no successor.');
CREATE VIRTUAL TABLE words USING fts5(
        title, text, content=blocks, content_rowid=id, tokenize='porter unicode61 remove_diacritics 2'
    );
DELETE FROM "words_data";
INSERT INTO "words_data" VALUES(1,X'020215');
INSERT INTO "words_data" VALUES(10,X'000000000102020002010101020101');
INSERT INTO "words_data" VALUES(137438953473,X'000000770430616C6C010601010401036275690106010103010363616E0106010107010866697A7A7769636B0108020101020203726F6D01060101080102696E010601010B020174010601010601026F660106010105020368696F010601010C02016E01060101090108737570706C696572010601010A040A0A0A100A0908090A08');
INSERT INTO "words_data" VALUES(274877906945,X'000000770430616E6402060101070107666F756E646572020601010401026861020601010801046E616D65020601010902016F020601010A01057265746972020601010601017302060101030209616E646C657769636B02080201010202087563636573736F72020601010B010477696C6C0206010105040A0E090B080C08110F');
DELETE FROM "words_idx";
INSERT INTO "words_idx" VALUES(1,X'',2);
INSERT INTO "words_idx" VALUES(2,X'',2);
DELETE FROM "words_docsize";
INSERT INTO "words_docsize" VALUES(1,X'010B');
INSERT INTO "words_docsize" VALUES(2,X'010A');
DELETE FROM "words_config";
INSERT INTO "words_config" VALUES('version',4);
CREATE INDEX blocks_by_document ON blocks (document, section, statements);
CREATE TRIGGER block_added AFTER INSERT ON blocks BEGIN
        INSERT INTO words (rowid, title, text) VALUES (new.id, new.title, new.text);
    END;
CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN
        INSERT INTO words (words, rowid, title, text)
        VALUES ('delete', old.id, old.title, old.text);
    END;
COMMIT;
