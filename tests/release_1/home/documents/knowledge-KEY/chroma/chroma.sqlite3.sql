PRAGMA user_version = 0;
PRAGMA journal_mode = delete;
BEGIN;
CREATE TABLE migrations (
                dir TEXT NOT NULL,
                version INTEGER NOT NULL,
                filename TEXT NOT NULL,
                sql TEXT NOT NULL,
                hash TEXT NOT NULL,
                PRIMARY KEY (dir, version)
            );
INSERT INTO "migrations" VALUES('sysdb',1,'00001-collections.sqlite.sql','CREATE TABLE collections (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    topic TEXT NOT NULL,
    UNIQUE (name)
);

CREATE TABLE collection_metadata (
    collection_id TEXT REFERENCES collections(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    str_value TEXT,
    int_value INTEGER,
    float_value REAL,
    PRIMARY KEY (collection_id, key)
);
','38352d725ad1c16074fac420b22b4633');
INSERT INTO "migrations" VALUES('sysdb',2,'00002-segments.sqlite.sql','CREATE TABLE segments (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    scope TEXT NOT NULL,
    topic TEXT,
    collection TEXT REFERENCES collection(id)
);

CREATE TABLE segment_metadata (
    segment_id TEXT  REFERENCES segments(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    str_value TEXT,
    int_value INTEGER,
    float_value REAL,
    PRIMARY KEY (segment_id, key)
);
','2913cb6a503055a95f625448037e8912');
INSERT INTO "migrations" VALUES('sysdb',3,'00003-collection-dimension.sqlite.sql','ALTER TABLE collections ADD COLUMN dimension INTEGER;
','42d22d0574d31d419c2a0e7f625c93aa');
INSERT INTO "migrations" VALUES('sysdb',4,'00004-tenants-databases.sqlite.sql','CREATE TABLE IF NOT EXISTS tenants (
    id TEXT PRIMARY KEY,
    UNIQUE (id)
);

CREATE TABLE IF NOT EXISTS databases (
    id TEXT PRIMARY KEY, -- unique globally
    name TEXT NOT NULL, -- unique per tenant
    tenant_id TEXT NOT NULL REFERENCES tenants(id) ON DELETE CASCADE,
    UNIQUE (tenant_id, name) -- Ensure that a tenant has only one database with a given name
);

CREATE TABLE IF NOT EXISTS collections_tmp (
    id TEXT PRIMARY KEY, -- unique globally
    name TEXT NOT NULL, -- unique per database
    topic TEXT NOT NULL,
    dimension INTEGER,
    database_id TEXT NOT NULL REFERENCES databases(id) ON DELETE CASCADE,
    UNIQUE (name, database_id)
);

-- Create default tenant and database
INSERT OR REPLACE INTO tenants (id) VALUES (''default_tenant''); -- The default tenant id is ''default_tenant'' others are UUIDs
INSERT OR REPLACE INTO databases (id, name, tenant_id) VALUES (''00000000-0000-0000-0000-000000000000'', ''default_database'', ''default_tenant'');

INSERT OR REPLACE INTO collections_tmp (id, name, topic, dimension, database_id)
    SELECT id, name, topic, dimension, ''00000000-0000-0000-0000-000000000000'' FROM collections;
DROP TABLE collections;
ALTER TABLE collections_tmp RENAME TO collections;
','048867ce8fcdefe4023c7110e4433591');
INSERT INTO "migrations" VALUES('sysdb',5,'00005-remove-topic.sqlite.sql','-- Remove the topic column from the Collections and Segments tables

ALTER TABLE collections DROP COLUMN topic;
ALTER TABLE segments DROP COLUMN topic;
','b1367c826b8fba5f96f27befdc1d42d2');
INSERT INTO "migrations" VALUES('sysdb',6,'00006-collection-segment-metadata.sqlite.sql','-- SQLite does not support adding check with alter table, as a result, adding a check
-- involve creating a new table and copying the data over. It is over kill with adding
-- a boolean type column. The application write to the table needs to ensure the data
-- integrity.
ALTER TABLE collection_metadata ADD COLUMN bool_value INTEGER;
ALTER TABLE segment_metadata ADD COLUMN bool_value INTEGER;
','4eea7468935bf25d4604a0fed2366116');
INSERT INTO "migrations" VALUES('sysdb',7,'00007-collection-config.sqlite.sql','-- Stores collection configuration dictionaries.
ALTER TABLE collections ADD COLUMN config_json_str TEXT;
','1c7e63bba346a42a18b6ab7f1c989bed');
INSERT INTO "migrations" VALUES('sysdb',8,'00008-maintenance-log.sqlite.sql','-- Records when database maintenance operations are performed.
-- At time of creation, this table is only used to record vacuum operations.
CREATE TABLE maintenance_log (
  id INT PRIMARY KEY,
  timestamp INT NOT NULL,
  operation TEXT NOT NULL
);
','0a0e7e93111a01789addf64961c6127c');
INSERT INTO "migrations" VALUES('sysdb',9,'00009-segment-collection-not-null.sqlite.sql','-- This makes segments.collection non-nullable.
CREATE TABLE segments_temp (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    scope TEXT NOT NULL,
    collection TEXT REFERENCES collection(id) NOT NULL
);

INSERT INTO segments_temp SELECT * FROM segments;
DROP TABLE segments;
ALTER TABLE segments_temp RENAME TO segments;
','054355aef9e63702bf54ea29e61563f1');
INSERT INTO "migrations" VALUES('sysdb',10,'00010-collection-schema.sqlite.sql','-- Stores collection schema as stringified json
ALTER TABLE collections ADD COLUMN schema_str TEXT;
','5c3a5ac4b79df76799b4721827ed5e1d');
INSERT INTO "migrations" VALUES('metadb',1,'00001-embedding-metadata.sqlite.sql','CREATE TABLE embeddings (
    id INTEGER PRIMARY KEY,
    segment_id TEXT NOT NULL,
    embedding_id TEXT NOT NULL,
    seq_id BLOB NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (segment_id, embedding_id)
);

CREATE TABLE embedding_metadata (
    id INTEGER REFERENCES embeddings(id),
    key TEXT NOT NULL,
    string_value TEXT,
    int_value INTEGER,
    float_value REAL,
    PRIMARY KEY (id, key)
);

CREATE TABLE max_seq_id (
    segment_id TEXT PRIMARY KEY,
    seq_id BLOB NOT NULL
);

CREATE VIRTUAL TABLE embedding_fulltext USING fts5(id, string_value);
','2b4cf52c4bb2676e21d6860a4409f856');
INSERT INTO "migrations" VALUES('metadb',2,'00002-embedding-metadata.sqlite.sql','-- SQLite does not support adding check with alter table, as a result, adding a check
-- involve creating a new table and copying the data over. It is over kill with adding
-- a boolean type column. The application write to the table needs to ensure the data
-- integrity.
ALTER TABLE embedding_metadata ADD COLUMN bool_value INTEGER
','12a570f7121b3a8ce750a2a7c36da20f');
INSERT INTO "migrations" VALUES('metadb',3,'00003-full-text-tokenize.sqlite.sql','CREATE VIRTUAL TABLE embedding_fulltext_search USING fts5(string_value, tokenize=''trigram'');
INSERT INTO embedding_fulltext_search (rowid, string_value) SELECT rowid, string_value FROM embedding_metadata;
DROP TABLE embedding_fulltext;
','f97ad6334aeaa8f419f01110b648b97a');
INSERT INTO "migrations" VALUES('metadb',4,'00004-metadata-indices.sqlite.sql','CREATE INDEX IF NOT EXISTS embedding_metadata_int_value ON embedding_metadata (key, int_value) WHERE int_value IS NOT NULL;
CREATE INDEX IF NOT EXISTS embedding_metadata_float_value ON embedding_metadata (key, float_value) WHERE float_value IS NOT NULL;
CREATE INDEX IF NOT EXISTS embedding_metadata_string_value ON embedding_metadata (key, string_value) WHERE string_value IS NOT NULL;
','fb36603a45ee2cd0254cef3ef86585e8');
INSERT INTO "migrations" VALUES('metadb',5,'00005-max-seq-id-int.sqlite.sql','ALTER TABLE max_seq_id ADD COLUMN int_seq_id INTEGER;

-- Convert 8 byte wide big-endian integer as blob to native 64 bit integer.
-- Adapted from https://stackoverflow.com/a/70296198.
UPDATE max_seq_id SET int_seq_id = (
  SELECT (
       (instr(''123456789ABCDEF'', substr(hex(seq_id), -1 , 1)) <<  0)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -2 , 1)) <<  4)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -3 , 1)) <<  8)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -4 , 1)) << 12)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -5 , 1)) << 16)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -6 , 1)) << 20)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -7 , 1)) << 24)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -8 , 1)) << 28)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -9 , 1)) << 32)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -10, 1)) << 36)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -11, 1)) << 40)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -12, 1)) << 44)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -13, 1)) << 48)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -14, 1)) << 52)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -15, 1)) << 56)
     | (instr(''123456789ABCDEF'', substr(hex(seq_id), -16, 1)) << 60)
    )
);

ALTER TABLE max_seq_id DROP COLUMN seq_id;
ALTER TABLE max_seq_id RENAME COLUMN int_seq_id TO seq_id;
','0e9de46758761b373ce682925edcc326');
INSERT INTO "migrations" VALUES('metadb',6,'00006-metadata-array-support.sqlite.sql','-- Separate table for exploded array metadata values.
-- Each array element gets its own row, enabling efficient $contains queries.
-- The existing embedding_metadata table (with its PRIMARY KEY (id, key))
-- remains untouched and continues to store scalar metadata values.

CREATE TABLE IF NOT EXISTS embedding_metadata_array (
    id INTEGER NOT NULL REFERENCES embeddings(id),
    key TEXT NOT NULL,
    string_value TEXT,
    int_value INTEGER,
    float_value REAL,
    bool_value INTEGER
);

CREATE INDEX IF NOT EXISTS embedding_metadata_array_id_key
    ON embedding_metadata_array (id, key);
CREATE INDEX IF NOT EXISTS embedding_metadata_array_key_string
    ON embedding_metadata_array (key, string_value) WHERE string_value IS NOT NULL;
CREATE INDEX IF NOT EXISTS embedding_metadata_array_key_int
    ON embedding_metadata_array (key, int_value) WHERE int_value IS NOT NULL;
CREATE INDEX IF NOT EXISTS embedding_metadata_array_key_float
    ON embedding_metadata_array (key, float_value) WHERE float_value IS NOT NULL;
','e026f01ea92c1baa1493f4ad5ca7cfe7');
INSERT INTO "migrations" VALUES('embeddings_queue',1,'00001-embeddings.sqlite.sql','CREATE TABLE embeddings_queue (
    seq_id INTEGER PRIMARY KEY,
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    operation INTEGER NOT NULL,
    topic TEXT NOT NULL,
    id TEXT NOT NULL,
    vector BLOB,
    encoding TEXT,
    metadata TEXT
);
','d3755dfd232be8e8301f4d7fcfb3a486');
INSERT INTO "migrations" VALUES('embeddings_queue',2,'00002-embeddings-queue-config.sqlite.sql','CREATE TABLE embeddings_queue_config (
    id INTEGER PRIMARY KEY,
    config_json_str TEXT
);
','8fbfe4ffb3e57f1d8bfdc58510a82e85');
CREATE TABLE acquire_write (
                id INTEGER PRIMARY KEY,
                lock_status INTEGER NOT NULL
            );
INSERT INTO "acquire_write" VALUES(1,1);
INSERT INTO "acquire_write" VALUES(2,1);
INSERT INTO "acquire_write" VALUES(3,1);
INSERT INTO "acquire_write" VALUES(4,1);
INSERT INTO "acquire_write" VALUES(5,1);
CREATE TABLE collection_metadata (
    collection_id TEXT REFERENCES collections(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    str_value TEXT,
    int_value INTEGER,
    float_value REAL, bool_value INTEGER,
    PRIMARY KEY (collection_id, key)
);
INSERT INTO "collection_metadata" VALUES('2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','format',NULL,1,NULL,NULL);
INSERT INTO "collection_metadata" VALUES('2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','hnsw:space','cosine',NULL,NULL,NULL);
CREATE TABLE segment_metadata (
    segment_id TEXT  REFERENCES segments(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    str_value TEXT,
    int_value INTEGER,
    float_value REAL, bool_value INTEGER,
    PRIMARY KEY (segment_id, key)
);
CREATE TABLE tenants (
    id TEXT PRIMARY KEY,
    UNIQUE (id)
);
INSERT INTO "tenants" VALUES('default_tenant');
CREATE TABLE databases (
    id TEXT PRIMARY KEY, -- unique globally
    name TEXT NOT NULL, -- unique per tenant
    tenant_id TEXT NOT NULL REFERENCES tenants(id) ON DELETE CASCADE,
    UNIQUE (tenant_id, name) -- Ensure that a tenant has only one database with a given name
);
INSERT INTO "databases" VALUES('00000000-0000-0000-0000-000000000000','default_database','default_tenant');
CREATE TABLE "collections" (
    id TEXT PRIMARY KEY, -- unique globally
    name TEXT NOT NULL, -- unique per database
    dimension INTEGER,
    database_id TEXT NOT NULL REFERENCES databases(id) ON DELETE CASCADE, config_json_str TEXT, schema_str TEXT,
    UNIQUE (name, database_id)
);
INSERT INTO "collections" VALUES('2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','passages',384,'00000000-0000-0000-0000-000000000000','{}','{"defaults":{"string":{"fts_index":{"enabled":false,"config":{}},"string_inverted_index":{"enabled":true,"config":{}}},"float_list":{"vector_index":{"enabled":false,"config":{"space":"cosine","hnsw":{"ef_construction":100,"max_neighbors":16,"ef_search":100,"num_threads":2,"batch_size":100,"sync_threshold":1000,"resize_factor":1.2}}}},"sparse_vector":{"sparse_vector_index":{"enabled":false,"config":{"embedding_function":{"type":"unknown"},"bm25":false}}},"int":{"int_inverted_index":{"enabled":true,"config":{}}},"float":{"float_inverted_index":{"enabled":true,"config":{}}},"bool":{"bool_inverted_index":{"enabled":true,"config":{}}}},"keys":{"block":{"int":{"int_inverted_index":{"enabled":true,"config":{}}}},"#document":{"string":{"fts_index":{"enabled":true,"config":{}},"string_inverted_index":{"enabled":false,"config":{}}}},"document":{"string":{"fts_index":{"enabled":false,"config":{}},"string_inverted_index":{"enabled":true,"config":{}}}},"#embedding":{"float_list":{"vector_index":{"enabled":true,"config":{"space":"cosine","source_key":"#document","hnsw":{"ef_construction":100,"max_neighbors":16,"ef_search":100,"num_threads":2,"batch_size":100,"sync_threshold":1000,"resize_factor":1.2}}}}}}}');
CREATE TABLE maintenance_log (
  id INT PRIMARY KEY,
  timestamp INT NOT NULL,
  operation TEXT NOT NULL
);
CREATE TABLE "segments" (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    scope TEXT NOT NULL,
    collection TEXT REFERENCES collection(id) NOT NULL
);
INSERT INTO "segments" VALUES('300d1636-0e63-485a-b71f-297d45a2ef23','urn:chroma:segment/vector/hnsw-local-persisted','VECTOR','2ecaa83d-ebc9-4631-ab44-0ea9e191e09d');
INSERT INTO "segments" VALUES('19f86ab6-da8e-4a3c-b366-e7adf4ca4784','urn:chroma:segment/metadata/sqlite','METADATA','2ecaa83d-ebc9-4631-ab44-0ea9e191e09d');
CREATE TABLE embeddings (
    id INTEGER PRIMARY KEY,
    segment_id TEXT NOT NULL,
    embedding_id TEXT NOT NULL,
    seq_id BLOB NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (segment_id, embedding_id)
);
INSERT INTO "embeddings" VALUES(1,'19f86ab6-da8e-4a3c-b366-e7adf4ca4784','4d2516809a3af00cc6daa4151f028479',2,'2026-12-26 10:25:11');
INSERT INTO "embeddings" VALUES(2,'19f86ab6-da8e-4a3c-b366-e7adf4ca4784','47c3f56cfff767b1e8055d023560324d',4,'2026-12-26 10:25:11');
CREATE TABLE embedding_metadata (
    id INTEGER REFERENCES embeddings(id),
    key TEXT NOT NULL,
    string_value TEXT,
    int_value INTEGER,
    float_value REAL, bool_value INTEGER,
    PRIMARY KEY (id, key)
);
INSERT INTO "embedding_metadata" VALUES(1,'document','fizzwick.md',NULL,NULL,NULL);
INSERT INTO "embedding_metadata" VALUES(1,'block',NULL,1,NULL,NULL);
INSERT INTO "embedding_metadata" VALUES(2,'document','sandlewick.md',NULL,NULL,NULL);
INSERT INTO "embedding_metadata" VALUES(2,'block',NULL,2,NULL,NULL);
CREATE TABLE max_seq_id (
    segment_id TEXT PRIMARY KEY,
    seq_id INTEGER);
INSERT INTO "max_seq_id" VALUES('19f86ab6-da8e-4a3c-b366-e7adf4ca4784',4);
CREATE VIRTUAL TABLE embedding_fulltext_search USING fts5(string_value, tokenize='trigram');
DELETE FROM "embedding_fulltext_search_data";
INSERT INTO "embedding_fulltext_search_data" VALUES(1,X'');
INSERT INTO "embedding_fulltext_search_data" VALUES(10,X'00000000000000');
DELETE FROM "embedding_fulltext_search_idx";
DELETE FROM "embedding_fulltext_search_content";
DELETE FROM "embedding_fulltext_search_docsize";
DELETE FROM "embedding_fulltext_search_config";
INSERT INTO "embedding_fulltext_search_config" VALUES('version',4);
CREATE TABLE embedding_metadata_array (
    id INTEGER NOT NULL REFERENCES embeddings(id),
    key TEXT NOT NULL,
    string_value TEXT,
    int_value INTEGER,
    float_value REAL,
    bool_value INTEGER
);
CREATE TABLE embeddings_queue (
    seq_id INTEGER PRIMARY KEY,
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    operation INTEGER NOT NULL,
    topic TEXT NOT NULL,
    id TEXT NOT NULL,
    vector BLOB,
    encoding TEXT,
    metadata TEXT
);
INSERT INTO "embeddings_queue" VALUES(1,'2026-12-26 10:25:11',0,'persistent://default/default/2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','4d2516809a3af00cc6daa4151f028479',X'94B309BC1F7206BD86E93ABDEB31B6BDDF1A1BBD0C3D3BBD75AC6F3D66C9353A10C875BDD47E6CBD839E873DD76086BCDDBFAABCC989DD3C02513EBDC3F7A63C7DF6333B78D295BDE61C9B3C36DC81BDC2CBAA3C48EC7DBCAB08E63C17EB793CCFD5193D6F139A3D1635C2BD65E3923BFF017F3DACA6DABD6F3D97BDA2B9E1BC6D9AB0BB2A3B95BC53AF0E3E1CD7A6BDF38D89BCB75BD13B036F293D6E4A37BDA0376E3BC8856C3D7737B8BC5980D73CFFCC7ABD6E29093D2DB8E1BC913C853DC626CF3DC58CAABBFA2EBA3CEB83D5BBC79F2E3C9D6B91BC3707AE3DD6BCF43C09A48DBD5FD0943B069AB1BC33B0883DABE99BBC24BE1BBD54C192BD5CDDB7BB4A04883D87DC02BDA744D8BD57F8703D2996DCBD88D694BD31DFC43D1981ECBDCCB0223DDB9F9A3CC109853D3971593DFB529A3D7441533C11E960BDF494EB3D0BD782BD1691123DD280B23C3E4099BDBBC4023CB85C1BBD19C3A73B0B238FBC349A973D3976053DC4A691BD986EA3BDB738E13C5A1BD43CF18383BC3914C23D90E8FC3C4E46FC3C54E8473D7C22FD3A3E606D3C94E3C2BB9CB3C73DE32A04BE05B8C6BCCC2961BD63DF18BD79C8913D43DB8B3D13F6143D86C74ABD8C4CB33B8056C03C94F0B63D2B6A133DAB16DC3CF5DBBDBC95CA0E3C3C533D3DD9C072BDA0BC1EBD2C52BDBB4E7DB13BF48B4E3D62F308BD5E41C83DF58D6EBDF0A403897364D8BCE56C423CC3C29FBBB45ACDBC2D213E3DA1B5E0BCEFF4183D59DC023C87369EBC7820E03BC0FF2DBD2AB2AA3D32D200BDBF3053BD0B5743BDE2B27ABD9E16D03C5792143DF3BADB3C58B11F3DAFF476BCEC5AA63AF260ACBCA3B49C3D2CDBDFBD0BEC29BD51A8A6BD522F6F3DF474983D2597BE3CBD5C533DCD1D4D3D214B0ABD652FEBBCAD072ABD543074BB7B6ADCBC34ABBABC429918BDB2F9D8BC323BA6BC6C48303D804E88BD2D77A33DC1F9853C45AB333C37DCABBD5FC27D3DE7521B3C7CB59C3A01FAE6BD793013BDC4DD38BDD144E1BBF6F7B93CD99E87BCD5E9C73CA41A06B9B6F0363D52647B3C739951BDC4DFCE3D655D7B3CD1D4063D33E06FBB814783BD18F1163DB08BC43CE9DBDCBC1D4F453D54EDB13CFAF6843DA5DE863C0B9D7CBC29CBDE3CD2C69EBD9AAFBC3BED56253D04B1D33C576E85BDD72E0E3D58E480BCF425573C5205CD3BF4B731B98BF75E3DF2D4EB3B1C3385BCDE54B63DF8F4AFBCB62013BD39D1D83CFA7D663CB1C5C6BD086FDDBC05C14108E914843D1ABB9BBD5F37963DDA23A8BCF182CC3C515F03BD553604BDC8BF23BDEF08E93D01487C3CE42F2DBD45130DBD4A34BA3D1CED083D7110B5BB1988753D43323F3C30D641BC1C60D73C9B2199BDFC464ABDA8FE2EBCE2309EBC4A8F4E3D0CCAE3BD3B46C43CC757ABBDE03B96BC58C152BBB95C153DEC37F1BC8704A9BC0911083C3C28933A93DD49BD785783BC0AE2ACBCB292A73D6412C13D006012BD06111CBB8A9F75BC7434773D9955723D7A3ABF3A50FBE3BC99C6823CDC37FCBD4E78983DACD9B53D1C78AF3CC3547E3D2FFD93389AD3D43C075CDABDFC14813DE89C693D5E0A993DC24740BDB302B6BC3626B93C68756EBDEEABAFBCB1B20A3C15695E3DD55210BCF9F2F0BBA42782BD5EBEBF3B7F621B3C0F0D8DBCC4F7DBBC33FAB2BC598718BD9A2FAFBBF06DBA3D6121E5BCDD1D18BD886D57BCF9D857BD584419BC5D88233D113D463C2232AA3DB9BF0B3C1BD885BD8FC3F03DA9D1A4BD56CA133CC4C4A73DC2C1CABB1DAC19BDD025883B643660BC2F022B3CE9E6AAB28F736BBB0CB402BDEB50A4BD7F5ED63D549F843D9EE79A3D0EBB063DAAAB983D0F2C8A3C9784223D99162FBD329E3B3DF58E49BDB7362B3D44C2083D241527BC5ED429BC836FF43C4F52C6BCD1FE4F3C510594BD14C7423DBB2FDA3DA61FAD3C021097BDCC53E53C8B4C5E3D61F39EBC984C463CFEDF4A3D02F11ABC6D38A33C9982063DB2E337BD62F576BDB7A067BD551066BD8444563C9533BDBD91A166BD286F9EBDD04503BE14A993BDB70305BBD9812BBD432C0CBD7BFCA4BDDBDB24BDCF151F3D28C8A73D407850BA9E45563C5CC4D83D92FA9ABCBBB21A3CE737443CC4575ABC2F424BBD290B843D414208BC8F2413BD96D7173C1E0B013E484B883C','FLOAT32','{"document":"fizzwick.md"}');
INSERT INTO "embeddings_queue" VALUES(2,'2026-12-26 10:25:11',1,'persistent://default/default/2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','4d2516809a3af00cc6daa4151f028479',NULL,NULL,'{"block":1}');
INSERT INTO "embeddings_queue" VALUES(3,'2026-12-26 10:25:11',0,'persistent://default/default/2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','47c3f56cfff767b1e8055d023560324d',X'0448093D5CFF82BCFEEBF7BC373747BDFC80AC3A85D931BDE79C3ABDA274E6BDF438F83CAA572BBDCFD6C23C40B3C2BC383ED9BC9A3999BDBD576BBDF8D9423DD590E0BDCE511FBCFBCFC83B66428ABB2D6F31BDBCC9E8BC3E39723AED62F1BC2C45483D2C45CB3C30D24BBD64007F3C92C549BDE7076ABD0D4FBD3C7404063C25EB09BD8BDB643C06D2E33DDA78A2BCC69EA43C1C2AAC3D64F5D0BC0C7105BC58A9CCB7B7E386BDBA8A6FBD943BC4BC65DB493C8A24913C78235DBC197100BEC217A1BBF910713D201C9EBCD3C6B6BD8607903D04C19EBDD81A193D4A7E3B3D6EA34F3DAADE943B6B4F5F3C387D50BCD9E7973DCAD54BBCD49887BD35C91C3BC65EF63C974B2EBC9300DB3CCD9257BDD8AD1E3C40C5353C9C6956BD3D108BBD5F1E11BDAE203B3D3C3A43BD05125B3D3569BE3CA058033EF148953D11D8803C395C8EBC6FB320BD6D0260BC32465E3CD85AFBBCE441EB3C8F40473D54DA54BD925BEB3B7C95913C46FBA5BD19DC3F3D05F71D3D49E708BD3CBD5F3D386F023D90F3A0BB6403B43DC3CF4CBED51D673BE8582FBDCAE2BB3C8B06553DDDBCB8BC2D32A53C8F37B8BB538C06BD91C7C3BC367B023D43F34DBD2011E6BCCC8328BDDB4897BD830CC93C72C76E3D3A961A3DFF3DEABDB00FEB3C79013ABD44D066BC5E11403D8EBAB13C0FA966BD6FF74C3DA5658BBDD94A043E8BD0FFBCD67BC5892A9518BC79E81B3DA3F388BB01102E3D7638073E34E237BD60589FBC6C1DCCBB51A0C43D63E06CBDF694673D98BFE3BC62C705BCCECACBBD02BAB33CBA1C623D3ECACE3CB0DC18BDFB58183DC382B8BCA5B37C3D18E7083E59F982BD3C29183D593AF7BCA9F81EBDA98C1CBD839EA1BDF3E6A4BDBFE5213D361163BD937DC6BC3B0510BB696B56BB5758B8BC86CD53BD68068DBDD97E5CBD15A80FBD20F798BC22CBCFBC45C4B9BB0C33623CB6B8E33CA83444BDFA5FF9BDB6EADB3D11E6DA3C5B9EEA3D6E4A24BDAC6C843DEEC174BDE7B82CBD2DF1103D0644503C980449BD960FC8BC4CDBBC39F6D394BDA1978FBD2401103D43883EBC174E1CBD2C79D63D2E66463D621F773D6AA3FA3C77C7BABCE6E334BD465FE5BC05288C3D3407453CABC28E3B7D8207BD937C46BD485DD0BCA2E60BBD2E2D6A3D8C7E3DBD37BDB03D28ABF33D0555C23D5F031A3D0C44163BE6DA403D239F303D9959493D84A4973D48FFD93C2B5D153C9C99413D21F73CBD87AD2EBD39913F3D95EF9ABC27062609A80409BD144E57BBD36C3B3CEAFCB13C287E72BDD8B96BBBD4F6403CC41BD43C72C4213D60F578BD32EBA33D074F5B3C681EA43CFFB3233CEBBEE43C3541BFBC444D99BC8703C8BD8F8F32BD5B3AF9BC9E2F2EBBF56F183DF279DEBD3498303D753DBA3CE1EF70BBED25003B646F453C57DD83BD8C6113BD76C4F13CB0700B3DE8E8BE3C874852BDE3D7EC3D6CD0093BE12ABBBC5BE7F0BB94FE84BD9212C93C442EA03A9D68FCBC8DA44A3DB549B0BCDE61A43D7D915EBD917380BD146A233D5752883D1073993DEEC39EBB682B0E3D2936883CAF24093CFFEC6D3CE4D5913DCD75DDBC3D7D9F3D3307973C6C08A8BD174A623AC8393DBD2D823D3DBC31033E765F62BC6F17533DCFD39BBD1BE0DC3D50AB78BDAAB37EBD45B6B03DC41EF5BB1479BABBE487C3BCC66885BD8E968E3D5C75973CC6283F3B81E3E4BC59C3FFBCE9CF55BD7D28763DE67C19BDC5A88ABBFE8301BC3F6890BD8FBD6E3D0BD98BBCA439823D6E99BBBC781DEB3DBFBB03BE37FA493C7A46AEBC6CDC22BD7BDB9FB24A08DC3CAC41823D84541A3DE05331BD19F9F23D7E3E4C3D246EB43DD9B8A83A954B4F3DFAE89A3DDA1B70BD215B173D736AA4BBFD42EBBCC636083D04DAAA3D61A1BA3CB11B80BB0677E33A2A07C2BC4469F2BD8DABF2BC489A4F3C44D91F3D3A8F62BCE8AECA3B1ABA8D3D65DF15BD7DC2563DC34C0F3C6CB84EBC53AFC93C1E1F163DCA4C443D532BACBDD9736CBA8D8FEA3C69856E3D98B00EBD9A01FE3CF6AB5EBDD8791E3C3D2005BD5E8A183C4537E0BB1232F43B6458D2BCA4720FBCF25412BD3AF4B4BB12B1E6BA5C88BA3D26C53E3C8455743C992F0B3C4694DFB9C4D0E739D9D5AE3DE54041BD0254433BFEEE9FBC29E081BDCC07673DBDA5193D','FLOAT32','{"document":"sandlewick.md"}');
INSERT INTO "embeddings_queue" VALUES(4,'2026-12-26 10:25:11',1,'persistent://default/default/2ecaa83d-ebc9-4631-ab44-0ea9e191e09d','47c3f56cfff767b1e8055d023560324d',NULL,NULL,'{"block":2}');
CREATE TABLE embeddings_queue_config (
    id INTEGER PRIMARY KEY,
    config_json_str TEXT
);
INSERT INTO "embeddings_queue_config" VALUES(1,'{"automatically_purge":true,"_type":"EmbeddingsQueueConfigurationInternal"}');
CREATE INDEX embedding_metadata_int_value ON embedding_metadata (key, int_value) WHERE int_value IS NOT NULL;
CREATE INDEX embedding_metadata_float_value ON embedding_metadata (key, float_value) WHERE float_value IS NOT NULL;
CREATE INDEX embedding_metadata_string_value ON embedding_metadata (key, string_value) WHERE string_value IS NOT NULL;
CREATE INDEX embedding_metadata_array_id_key
    ON embedding_metadata_array (id, key);
CREATE INDEX embedding_metadata_array_key_string
    ON embedding_metadata_array (key, string_value) WHERE string_value IS NOT NULL;
CREATE INDEX embedding_metadata_array_key_int
    ON embedding_metadata_array (key, int_value) WHERE int_value IS NOT NULL;
CREATE INDEX embedding_metadata_array_key_float
    ON embedding_metadata_array (key, float_value) WHERE float_value IS NOT NULL;
COMMIT;
