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
CREATE TABLE collection_metadata (
    collection_id TEXT REFERENCES collections(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    str_value TEXT,
    int_value INTEGER,
    float_value REAL, bool_value INTEGER,
    PRIMARY KEY (collection_id, key)
);
INSERT INTO "collection_metadata" VALUES('666485de-8030-4406-8aa5-f601d40c4d4f','format',NULL,1,NULL,NULL);
INSERT INTO "collection_metadata" VALUES('666485de-8030-4406-8aa5-f601d40c4d4f','hnsw:space','cosine',NULL,NULL,NULL);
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
INSERT INTO "collections" VALUES('666485de-8030-4406-8aa5-f601d40c4d4f','passages',384,'00000000-0000-0000-0000-000000000000','{}','{"defaults":{"string":{"fts_index":{"enabled":false,"config":{}},"string_inverted_index":{"enabled":true,"config":{}}},"float_list":{"vector_index":{"enabled":false,"config":{"space":"cosine","hnsw":{"ef_construction":100,"max_neighbors":16,"ef_search":100,"num_threads":2,"batch_size":100,"sync_threshold":1000,"resize_factor":1.2}}}},"sparse_vector":{"sparse_vector_index":{"enabled":false,"config":{"embedding_function":{"type":"unknown"},"bm25":false}}},"int":{"int_inverted_index":{"enabled":true,"config":{}}},"float":{"float_inverted_index":{"enabled":true,"config":{}}},"bool":{"bool_inverted_index":{"enabled":true,"config":{}}}},"keys":{"#embedding":{"float_list":{"vector_index":{"enabled":true,"config":{"space":"cosine","source_key":"#document","hnsw":{"ef_construction":100,"max_neighbors":16,"ef_search":100,"num_threads":2,"batch_size":100,"sync_threshold":1000,"resize_factor":1.2}}}}},"#document":{"string":{"fts_index":{"enabled":true,"config":{}},"string_inverted_index":{"enabled":false,"config":{}}}},"document":{"string":{"fts_index":{"enabled":false,"config":{}},"string_inverted_index":{"enabled":true,"config":{}}}}}}');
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
INSERT INTO "segments" VALUES('3798f6fa-27eb-4455-9ed0-ad7b97b563e4','urn:chroma:segment/vector/hnsw-local-persisted','VECTOR','666485de-8030-4406-8aa5-f601d40c4d4f');
INSERT INTO "segments" VALUES('e12dd3a3-ce7d-4603-aee1-bbadf8f9708f','urn:chroma:segment/metadata/sqlite','METADATA','666485de-8030-4406-8aa5-f601d40c4d4f');
CREATE TABLE embeddings (
    id INTEGER PRIMARY KEY,
    segment_id TEXT NOT NULL,
    embedding_id TEXT NOT NULL,
    seq_id BLOB NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (segment_id, embedding_id)
);
INSERT INTO "embeddings" VALUES(1,'e12dd3a3-ce7d-4603-aee1-bbadf8f9708f','6ae7aa894234dbf93cd745ed71ba1633',1,'2026-12-26 10:25:30');
INSERT INTO "embeddings" VALUES(2,'e12dd3a3-ce7d-4603-aee1-bbadf8f9708f','dfee0ab4660e5b1f9850fc77f5b17e35',2,'2026-12-26 10:25:30');
CREATE TABLE embedding_metadata (
    id INTEGER REFERENCES embeddings(id),
    key TEXT NOT NULL,
    string_value TEXT,
    int_value INTEGER,
    float_value REAL, bool_value INTEGER,
    PRIMARY KEY (id, key)
);
INSERT INTO "embedding_metadata" VALUES(1,'document','memory',NULL,NULL,NULL);
INSERT INTO "embedding_metadata" VALUES(2,'document','memory',NULL,NULL,NULL);
CREATE TABLE max_seq_id (
    segment_id TEXT PRIMARY KEY,
    seq_id INTEGER);
INSERT INTO "max_seq_id" VALUES('e12dd3a3-ce7d-4603-aee1-bbadf8f9708f',2);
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
INSERT INTO "embeddings_queue" VALUES(1,'2026-12-26 10:25:30',0,'persistent://default/default/666485de-8030-4406-8aa5-f601d40c4d4f','6ae7aa894234dbf93cd745ed71ba1633',X'BD8EC83B006F61BC4D0AB7BD35E788BCA7D7BEBDA3B2043A3D2201BC16F8BA3D3AB2ADBC73FF50BCC9344CBDD1458EBC595C7DBD33D6AA3C3722A7BBC05B5FBDDCE4BD3D77279ABDD7661F3C465F89BDB647E3BC6A6034BD30E79E3D23C139BD38F3BB3DF887F1BCF3079BBD2CD29D3DE54B463CC68D96BD1C14C7BDF5BDEB3C6E87F93D7DD08DBCBD90633D2AB7A23B91FAC7BC9A68393D9E62C43C705619BBDE89F1BC3E2E2DBD3FE58ABDF4F63EBDDE8FE3BC1C1317BDF68BC5BCDD53E53D7189893DB117853DC061CDBD80241CBD36EC2E3DE58142BDDA1E2A3CFC057CB97084FD3B8392ABBCC922BFBC42E9743A1B241CBA1CCCBBBCFC21E8BD4F1C913D4C26EA3DBC7789BD697228BD7F32853DCAE6D6BDB5970ABDE9931EBB3EBABBBDF98881BD4A4421BC51709B3D02CA293D3904063DE537B53C931123BD228F4E3D6913913CA9904DBC067E60BC09FE873A0D3534BD4EE987BD976CB53D1D58E43C80FCAC3D8A055CBB229BAB3DEB1D863D81B6B5BABB89C8BCC3D0C83C8A77D03DD9E0A6BDCD289ABC4AD6003D44453F3CFF2A75BCEE3507BD7CAA023D3D4F0DBEBB181C3D49B1AFBD9E1E9A3DB952D23D94F9803D0FC345BD9D69793C3C789C3CA6CD13BDD735EABB1760773D78D50F3DAD911CBD201BA13C480A083EA01E163D167E313DAB162A3DB8C181BD5FF2FD3AE80E92BD9596AF3BB567C2BDE39A3D89F67D36BDCDD81B3D5AD496BBD8C69CBC51476D3DEE79393DF51F25BDD5CAF4BABBC8613C8C2C693D8DDD773CE70A8D3DBA89823C9F57CEBC8581B33CFD6A9BBDD6442ABCA5BE993DA7C409BD821EBD3BCC3A83BC53474CBD5FD87D3C26D3E83C7122B23CB257313C5CCD54BDA3321F3D6AAA263D22E1F23C91141E3D38F88EBCFB4374BD3AB224BDF1ADD8BD718A923DE34D07BE42D808BDA12643BCF803453DC5081EBE4144B33CFF3225BDD8F798BBB10892BDC9C7C03CE1DD313CC2F201BB4EDE3B3BC157F53C3EC0CABB0EE267BCC509DE3B7D40EF3C7ED1043DC77562BB61A7803D4D16B4BCA0A3EC3B5D552E3B6EE4CD3C2F545D3D921D333B74E5F2BCC3D896BD9ADB3E3D4DDD9C3CED39703BA28C753DA375493B4E6DD4BB1154A63B0D48563DD9D328BD09FE1C3C1B8C84BB972983BD2D99293C3298233D8E96873D52D1B33DDB25B83CB866753DA20899BDD18DF1BB44CA9B3CD8D9923DE507F23C12203B3C54E0973CD7D4F0BC6A38DABCD63E643A67CF2A3DAC6F293C8C60F40876578EBCCE0AB33CD8BD9BBB60AA803D5ED64CBD41C05C3DD21EC83C2D4381BD9B9DC23C36F3F73C6FCDC2BD238DB93D1A3BFC3C0CBFA53CB93160BD15B9243C642409BCB8FEDCBD963910BB9E99C0BDFD2CA7BC3AF8233D02633EBB249BB83D391FEDBA6355F03CADC09ABD12D7D6BCCFF46ABD30359ABBCE0F93BDD00E5CBD4E90A5BC5B577EBD456823BDF03B56BC30EEE93AF086583DE081B33D9D38083D8826393D30E1C0BC184DA33CF746DDBCC71AFDBCA6DEC0BC87FD653DC413ADBD526A723DB6068B3D765FBB3BEF5E083E02B33BBDE489943B8C4CEABD886FC13D24F9E7BBB0F4AD3C8AE0A6BD6EE4B83C99FA6CBDA1A4C53C51DAF83CE00CB63D34E48A3DE3F4DB3B92ED0C3DDDA54DBCE134703C81840CBDC64E393AC7755F3D0D56343D030501BDFFED17BD58FA253E95C73D3DED265ABDD48D14BDCC1D1F3D84C7E63BC77E7F3C41A988BC9F4CD73C9DF330BDEE156CBDA8B79B3DA0AF94BDBDC40BBD0F581E3D7922BBBCB61485BD71D1483D932912BC6E63163D6A3891B2C310DFBB9AF383BCBDE2933D8529AB3DE3D6053D59DDCA3CFFFD523D3DBD8B3D29EA92BC608B373D593F563BC6D6D7BCE9CF7ABDE3ED953DBB86833D3DCF1CBD7A5A473C63F6203DD96080BD314C89BCE154BB3C9254423D21AF73BCB0985A3C764839BD80CE453D59196DBB1010F63C40BC69BCCA8782BDB562C9BCBDBE6A3D67D5D23C88E2CD3B10F7C2BD98EC5ABD2C93A2BD227B94BC764671BD611A673DCAEC28BD2AF33DBD6C9A4D3B3C887FBCBD7CF0BCF967183C32A97BBD6F108D3B9F5A033D6BACE23BB96F663D0373313D76C9C23D452927BC5B4DAF3DA64FABBC4A2381BC7183AF3B27B4D5BC3C24113D11CF95BDA9218CBD07242A3D95402BBD','FLOAT32','{"document":"memory"}');
INSERT INTO "embeddings_queue" VALUES(2,'2026-12-26 10:25:30',0,'persistent://default/default/666485de-8030-4406-8aa5-f601d40c4d4f','dfee0ab4660e5b1f9850fc77f5b17e35',X'AA8C7E3D221FEEBC859D97BDB53CC53CB25D9B3C1D6A243D32C7CFBCF754DDBCC7AF453DB22F72BDD4C7AABCF17387BDF82D25BD1FBF93BCF1C7E3BC8AF186BDBEAEB0BCA8530EBC92B3A2BBE09738BDF93F6D3DCC53C6BCBEC96BBC887732BD3B4E943DCBBB8DBC9DD1D6BDC501513DF25085BD7CFB9ABDD9C9493D7373BA3DFDE7693B94F8FCBCA959AA3D2271023D805D67BC29E5753D210B003CD08FE2BCEB33D43BED4CECBD1F1953BD6EDB7BBDAEAC00BD4CDA81370C203B3D6F171C3C0BF3AE3CE98ABE3DE326343D186F07BCC150673C6970A6BD0CBD873D66E38E3DD0D28A3DAFDF3ABDBAC6C0BCACD25BBD9DC821BBD84E6DBDDA08ABBCA3D2EDBCA1DC4DBBB89599BBACEEAFBD9AF530BDD39D02BDBEA6CDBD3E58D2BB37F58ABD74046C3CBE8F8DBCC8CFD03BB247AE3CF38B7D3D195C103D588E233D64D34ABD9595833D0303BFBC400B88BCCF3357BBE8ABAB3C921D34BDC31A873DF8B7423DA537AF3D5618003C9DCB06BDD523D2BCEA4718BC8972813C0EDA36BB93DA03BCC96A18BB19522ABD5C2D2CBD89CC383DD4904D3CD647B03BFDCEF33C5E5D19BDF650413DAC0FDCBC96CF78BB07AB983CD90513BDA9F266BD6ADB513C62611A3C83B027BD0B64493C2E7BC93DCCE203BBA236C4BD41FA1D3992B0AB3DE2A6CBBDEA78863D0CBB1B3DA7D9ECBC0503D73CC7D965BD61FD64BC3117A3BDB3996409C7CA15BD998CD53D495A2E3D922A7CBCE2BD153E2C8E9BBD5A436E3D70B9AD3D7CA64B3DD1409A3DD750E5BCEA2DE4BB8EC5A1BC673482BB456CB33AF51F9BBA359BE1BCF3374FBD9025CDBCE8C598BC23B9A3BCD5672FBCB3990B3C6AD6A83C7D400BBB57358DBDC80369BD867277BD1461E13D7A3C993D1A1AFC3CC99BEABC1782563DF23D0CBD051BADBD68B90DBD2E51EABCDDA163BD416FFFBA3A840B3C64A56CBC0D4CEA3CC470C03C14B5FEBC305916BE7EF85B3D7C526BBC903FCB3D75DCAB3D1652D53CE903553CA311F4BB74CD9CBD83E11E3DCF15EEBA2A8682BD7D92D7BC7CA3CD3B516237BD11F7B93D88329B3B9D989C3DEB1A483D047EED3C2577F53C50DEEF3DD945853DCAB686BC393F2A3D750EF8BC08801FBDF5AC5D3DF4E0CF3D16E717BD0B3ECCBC78CC7EBD7371EFBB4B482D3DB5B76C3D9CAF893DDDE3FA3C266BCC3DFD7C613C516608BD26EB343D67ED213B9A9CAEBA7D5F143D5734763B0EEADF3C457ABF3C3B01ADBD6ACD90392743EA3CF87368BD0C4D728924EC81BD2E2E8E3DEBAB87BDACFDC23B9A5D9DBDDAEBD63CD8787B3DD87300BCFCB1A9BAF169DE3DEC110BBD9E6B153D52F3F43BC44D47BCF40286BD731565BDE2E04E3D6663A9BDABDF633D69D2CCBC5C44EDBC5924353DC6AB713D675B943D6700C139E6E31A3DF3DA96BC0A86803B7FD399BD090E2F3DFD0E383DBB0AF5BC73F5CC3B0F789DBD842BA4BC67AF16BDA8E84D3C0677CC3CC798683B41D43BBDC6361C3D26F1FDBCFBB12CBD7D34893D431E1F3CB8C16ABD311EE0BDA66B79BBAFB1173E079FACBC7F2134BD12C0013DCE2099BDF50437BBD0AAEABDC4DF0B3EF087D23C20464E3D1818FEBCE45CC4BCAED48DBDA9F7033CFD1301BD7BC8DF3D4E909C3DD1F7263D59E282BDCC7C45BD0D481A3D74357DBD5CEF973B396EB73B2BE6FF3C12E01F3C56A71BBDA1F8043E2D719F3DAE3B1F3BAAF0E53CB1A89E3CDA3DE73CB7911FBDAED53A3D52F2193B3FC086BD4D3782BDD19B943D476EE23C8319043D6AC6A73CEB54153C799F413CC9D1963B9FF829BD2618B73D4DDEF3B21700C1BB7886193D08BF03BCA00570BB5B76993D7F0111BC6D76CD3D0F33CB3DEF09B9BB1087DE3C204AC9BD24C68EBC7E8780BC74F11EBD54DAAFBD7292453D68AFCEBDA17F733D2596AABBBBC5A4BDBAF5F93C67DD4EBCD61C963C1CD9A7BCC1E978BD4A068ABDD082BA3C1490653CCD9F453C6B7B2DBD366111BBC7F49FBCC899B1BC2946953DBA3FBDBCC91D1EBC3492A8BDCDBE813B1D90AA3CFE0BA73CB2967BBDCA1697BD687B00BDF686B1BC5D08C63BCD49F93C8C73FABD3E6B05BDAD65223D98ABBCBDEE466FBB5431983DA7786D3D265433BC8207583DFED174BC390670BD2FFC8F3CA44E063DF8B1A63D30AE9EBC912781BD476CC83CD97D9CBC','FLOAT32','{"document":"memory"}');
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
