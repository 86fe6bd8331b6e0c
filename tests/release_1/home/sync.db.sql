PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE archives (name TEXT PRIMARY KEY, version TEXT NOT NULL, synced REAL NOT NULL);
INSERT INTO "archives" VALUES('company_tickers_exchange.json','first',1.7982807075115263462e+09);
INSERT INTO "archives" VALUES('submissions.zip','first',1.79828070777206015587e+09);
INSERT INTO "archives" VALUES('companyfacts.zip','first',1.79828070793951201437e+09);
CREATE TABLE members (
        archive TEXT, name TEXT, checksum INTEGER NOT NULL, PRIMARY KEY (archive, name)
    ) WITHOUT ROWID
    ;
INSERT INTO "members" VALUES('companyfacts.zip','CIK0009900001.json',3529602087);
INSERT INTO "members" VALUES('companyfacts.zip','CIK0009900005.json',2159789884);
INSERT INTO "members" VALUES('companyfacts.zip','CIK0009900008.json',294269824);
INSERT INTO "members" VALUES('submissions.zip','CIK0009900001.json',3761449522);
INSERT INTO "members" VALUES('submissions.zip','CIK0009900005.json',2412028287);
INSERT INTO "members" VALUES('submissions.zip','CIK0009900008.json',2523397426);
COMMIT;
