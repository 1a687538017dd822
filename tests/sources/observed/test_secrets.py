import pytest
from hypothesis import given
from hypothesis import strategies as st

from datalineage.sources.observed.secrets import scrubbed

# The section sign stands for the secret.
SECRETS = r"""
create user ann with password '§' valid until '2030-01-01'
ALTER ROLE ann ENCRYPTED PASSWORD '§'
create user ann password = '§' default_role = analyst
create user 'ann'@'%' identified with mysql_native_password by '§'
create user ann identified by "§"
create user ann password = $$§$$
create user mapping for ann server s options (user 'ann', password '§')
copy t from 's3://lake/t' credentials '§' csv
copy t from 's3://lake/t' access_key_id '§' secret_access_key '§' session_token '§'
copy into t from 's3://lake/t' credentials = (aws_key_id = '§' aws_secret_key = '§') encryption = (master_key = '§')
create stage s url = 'azure://a.example/c' credentials = (azure_sas_token = '§')
create secret (type s3, key_id '§', secret '§', region 'eu-west-1')
set s3_secret_access_key = '§'
attach 'dbname=shop user=ann password=§ host=db' as pg (type postgres)
attach 'md:shop?motherduck_token=§'
select * from dblink('host=db password=§', 'select token from t') as t (token text)
select * from read_csv('https://a.example/t.csv?X-Amz-Signature=§&X-Amz-Date=1')
select * from read_csv('https://a.example/t.csv?sv=1&sig=§')
create table t using jdbc options (url "jdbc:mysql://db/shop?password=§", password "§")
create table t (id int) with ('connector' = 'jdbc', 'password' = '§')
select id from users where password = '§' and name = 'it''s'
select 'it\'s', id from users where api_token = '§'
select 1 -- password=§
select http('{"api_key": "§"}')
do $$ begin create role ann password '§'; end $$
postgresql://ann:§@db.example:5432/shop
redis://:§@cache.example
jdbc:sqlserver://db.example;user=ann;password=§;encrypt=true
jdbc:oracle:thin:ann/§@db.example:1521/shop
DRIVER={ODBC Driver 18};UID=ann;PWD=§;Server=db
python load.py --password § --table raw.orders
python load.py --db-password=§ --api-key "§"
['load.py', '--token', '§', '--table', 'raw.orders']
mysql -u ann -p§ shop
sshpass -p § ssh host
sqlcmd -S db -U ann -P § -Q "select 1"
sqlplus ann/§@shop @load.sql
PGPASSWORD=§ psql -c "select a.token from a join b on a.token=b.token"
export AWS_SECRET_ACCESS_KEY='§' && dbt run --select orders
spark-submit --conf spark.hadoop.fs.s3a.secret.key=§ --conf fs.azure.account.key.a.dfs.example=§ job.py
curl -H "Authorization: Bearer §" https://a.example
curl -H 'X-Api-Key: §' -u ann:§ https://a.example
psql -c "alter user ann password '§'"
dbt run --vars '{"api_token": "§", "day": 1}'
dbt run --vars "{\"api_token\": \"§\"}"
""".strip().splitlines()

HARMLESS = r"""
select token, 'a' as kind, password, "secret", "x" from t
select * from a join b on a.token=b.token and a."password" = b."password" where token=other or secret = $1
update users set password=new_password, token = md5(token) where token is not null
select password "Password", token t from users where kind = 'token' and note = 'x'
select 'my token ' || name || 'end', case when token then 'a' else 'b' end from t
create table users (password "char", token text, secret varchar(10), check (token = other))
create table role (id int, token text)
create view v as select token from user where token = other
alter table users rename column password to hash
select payload ->> 'token', payload ->> 'id' from t where token_type = 'bearer'
insert into t (token, password) values (:token, :password)
select * from read_parquet('s3://lake/token=abc/part.parquet')
set @token = other
abfss://lake@account.dfs.example/orders
http://host.example:8080/users/ann@example.org
psql -p5432 --no-password shop -c "select 1 from t where token=other"
mkdir -p /tmp/out && python load.py --password-file /run/pw --bypass=1 --max-tokens 5
PGPASSWORD=$PGPASSWORD load --token "${TOKEN}" --password {{ var.value.pw }}
The bearer of a token, and its password
""".strip().splitlines()


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_masked_and_nothing_else(text):
    assert scrubbed(text.replace("§", "hunter2-Xy9")) == text.replace("§", "***")


@pytest.mark.parametrize("text", HARMLESS)
def test_text_with_no_secret_is_unchanged(text):
    assert scrubbed(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "create user ann identified by hunter2",
        "create secret (type s3, secret hunter2)",
        "set fs.s3a.secret.key=hunter2; select 1",
        "create user ann password 'a''b hunter2'",
        "create user ann password 'cut short hunter2",
        "postgresql://ann:p@ss/hunter2@db.example/shop",
        "load --password 'a b hunter2'",
        "echo -----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----",
        "git clone https://ghp_" + "hunter2" * 6 + "@git.example/a",
    ],
)
def test_all_of_an_awkward_secret_goes(text):
    assert "hunter2" not in scrubbed(text)


@given(st.lists(st.sampled_from([*" \n'\"\\=;(),.", "--", "$$", "/*", "select ", "password", "x", "://", "@", ":"])))
def test_any_text_can_be_scrubbed(parts):
    text = "".join(parts)
    assert "password" in text or "@" in text or scrubbed(text) == text
