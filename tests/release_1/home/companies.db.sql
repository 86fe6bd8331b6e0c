PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE companies (
        cik INTEGER PRIMARY KEY, name TEXT NOT NULL, ticker TEXT, sic TEXT, industry TEXT,
        rank INTEGER NOT NULL DEFAULT 1000000, has_facts INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "companies" VALUES(9900001,'Marrowfield Devices Inc.','MRWF','3571','Electronic Computers',1,1);
INSERT INTO "companies" VALUES(9900005,'Fizzwick Beverage Co.','FZWK','2086','Bottled & Canned Soft Drinks',2,1);
INSERT INTO "companies" VALUES(9900008,'Sandlewick Kitchens Inc.','SNDL','5812','Retail-Eating Places',3,1);
CREATE TABLE names (
        key TEXT, cik INTEGER, former INTEGER NOT NULL, PRIMARY KEY (key, cik)
    ) WITHOUT ROWID;
INSERT INTO "names" VALUES('fizzwick beverage',9900005,0);
INSERT INTO "names" VALUES('marrowfield devices',9900001,0);
INSERT INTO "names" VALUES('sandlewick kitchens',9900008,0);
CREATE TABLE tickers (
        ticker TEXT, cik INTEGER, edition INTEGER NOT NULL, PRIMARY KEY (ticker, cik)
    ) WITHOUT ROWID;
INSERT INTO "tickers" VALUES('FZWK',9900005,9900008);
INSERT INTO "tickers" VALUES('MRWF',9900001,9900008);
INSERT INTO "tickers" VALUES('SNDL',9900008,9900008);
CREATE INDEX companies_by_sic ON companies (sic);
CREATE INDEX names_unspaced ON names (replace(key, ' ', ''));
CREATE INDEX tickers_by_edition ON tickers (edition)
    ;
COMMIT;
