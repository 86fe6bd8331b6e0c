PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, series TEXT NOT NULL, ran TEXT NOT NULL, as_of TEXT,
        status TEXT NOT NULL, basis TEXT, members TEXT, summary TEXT NOT NULL
    );
INSERT INTO "runs" VALUES(1,'consumer-growth (as of)','2026-12-26 10:25','2026-03-02','complete','8da4d4eb614c03d1 the SEC''s stored filings','{"9900005": "FZWK", "9900008": "SNDL"}','2 of 2 companies in Consumer Cyclical or Consumer Defensive meet `public_float < $5B and revenue_growth > 20%`.');
INSERT INTO "runs" VALUES(2,'2ea321acdf0e40d9','2026-12-26 10:25',NULL,'partial','2ea321acdf0e40d9 FMP','{"9900005": "FZWK"}','1 of 1 company meets `price > 10`.');
CREATE TABLE announced (series TEXT PRIMARY KEY, members TEXT NOT NULL);
INSERT INTO "announced" VALUES('consumer-growth (as of)','{"9900005": "FZWK", "9900008": "SNDL"}');
CREATE INDEX runs_by_series ON runs (series, id);
COMMIT;
