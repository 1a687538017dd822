# What real Spark runs, and the lineage that its log must give. `sql` and `frame` are saved as a table with the case's
# name; `code` writes its own `target`. A column with no role is passed on unchanged.
# A saved table's log has two plans. `physical` is what differs when only the optimised one is read.
# Hive and pandas are slow to start, so `only` one version runs each.

joined:
  sql: >
    select u.name, sum(o.amount) total, count(distinct o.status) kinds
    from raw.orders o left join raw.users u on o.user_id = u.id
    where day = 'd1' group by u.name having max(o.id) > 0 order by 2 limit 5
  columns: {name: users.name, total: orders.amount:aggregation, kinds: orders.status:aggregation}
  uses: orders.amount:sort orders.day:filter orders.id:filter orders.user_id:join users.id:join users.name:group
self_joined:
  sql: select a.name, b.region from raw.users a join raw.users b on a.id = b.id + 1
  columns: {name: users.name, region: users.region}
  uses: users.id:join
two_distincts:
  sql: >
    select user_id, count(distinct status) a, count(distinct amount) b, count(*) filter (where id > 1) c
    from raw.orders group by user_id
  columns: {user_id: orders.user_id, a: orders.status:aggregation, b: orders.amount:aggregation, c: orders.id:conditional}
  uses: orders.user_id:group
rolled_up:
  sql: select region, upper(name) shout, count(*) n from raw.users group by rollup(region, upper(name))
  columns: {region: users.region, shout: users.name:transformation, n: ""}
  uses: users.name:group users.region:group
windowed:
  sql: select id, lag(status) over (partition by user_id order by amount) previous from raw.orders
  columns: {id: orders.id, previous: orders.amount:window orders.status:transformation orders.user_id:window}
united:
  sql: select id, name from raw.users union select user_id, status from raw.orders
  columns: {id: orders.user_id users.id, name: orders.status users.name}
  uses: orders.status:group orders.user_id:group users.id:group users.name:group
subtracted:
  sql: select id from raw.users except select user_id from raw.orders
  columns: {id: users.id}
  uses: orders.user_id:filter users.id:filter
  physical: {uses: orders.user_id:join users.id:group users.id:join}
exploded:
  sql: >
    select tag, address.zip, case when amount > 1 then status else 'none' end state, if(id > 1, user_id, 0) buyer
    from raw.orders lateral view explode(tags) t as tag
  columns:
    tag: orders.tags:transformation
    zip: orders.address:transformation
    state: orders.amount:conditional orders.status:transformation
    buyer: orders.id:conditional orders.user_id:transformation
  uses: orders.tags:join
  physical: {uses: orders.tags:filter orders.tags:join}
subqueries:
  sql: >
    select name, (select max(amount) from raw.orders) most from raw.users u
    where id in (select user_id from raw.orders) or exists (select 1 from raw.orders where status = u.region)
  columns: {name: users.name, most: orders.amount:aggregation}
  uses: orders.status:filter orders.user_id:filter users.id:filter users.region:filter
  physical: {uses: orders.status:join orders.user_id:join users.id:join users.region:join}
reused:
  settings: {spark.sql.adaptive.enabled: "false", spark.sql.codegen.wholeStage: "true"}
  sql: >
    with spent as (select user_id, sum(amount) total, max(id) unused from raw.orders group by user_id)
    select user_id, total from spent union all select user_id + 1, total from spent
  columns: {user_id: orders.user_id orders.user_id:transformation, total: orders.amount:aggregation}
  uses: orders.id:mention orders.user_id:group
  physical: {uses: orders.user_id:group}
never_true:
  sql: select name from raw.users where 1 = 0
  columns: {name: users.name}
  physical: {columns: {name: ""}, shows: some}
through_a_view:
  sql: select name from european
  columns: {name: european.name users.name}
  uses: users.id:mention users.region:filter
  physical: {columns: {name: users.name}, uses: users.region:filter}
odd_strings:
  sql: select concat(name, 'x, AS y#9 (') a, concat('#1] secret', region) b from raw.users
  columns: {a: users.name:transformation, b: users.region:transformation}
unused_column:
  frame: users.withColumn("next", F.col("id") + 1).select("name", "region")
  columns: {name: users.name, region: users.region}
  uses: users.id:mention
  physical: {uses: ""}
# The plan lists `region` and `id` just as it would if the code had named them.
maybe_starred:
  frame: users.withColumn("shout", F.upper("name")).select("shout")
  columns: {shout: users.name:transformation}
  shows: results
cached:
  code: |
    latest = users.groupBy("region").agg(F.max("name").alias("last")).cache()
    latest.count()
    both = latest.join(orders, F.col("last") == F.col("status")).cache()
    both.count()
    both.select("region", "amount").write.parquet(f"{root}/out/cached")
  target: out/cached
  columns: {region: users.region, amount: orders.amount}
  uses: orders.status:join users.name:join users.region:group
  shows: results
python_udf:
  frame: >-
    users.select(F.udf(lambda a, b: a)("name", "id").alias("first")).where(F.udf(lambda a: a)("region") == "eu")
  columns: {first: users.id:transformation users.name:transformation}
  uses: users.region:filter
pandas_udf:
  only: 4
  frame: >-
    users.select(F.pandas_udf(lambda a: a, "string")("name").alias("same"))
  columns: {same: users.name:transformation}
pandas_aggregate:
  only: 4
  frame: >-
    users.groupBy("region").agg(F.pandas_udf(lambda a: a.max(), "int", F.PandasUDFType.GROUPED_AGG)("id").alias("top"))
  columns: {region: users.region, top: users.id:aggregation}
  uses: users.region:group
pandas_groups:
  only: 4
  frame: >-
    users.select("name", "region").groupBy("region").applyInPandas(lambda f: f[["name"]], "name string")
  columns: {name: users.name:transformation users.region:transformation}
  uses: users.name:conditional users.region:conditional
wide_table:
  frame: wide.withColumn("extra", F.col("c38") + 1).where("c39 > 0").select("c1", "c30", "extra")
  columns: {c1: wide.c1, c30: wide.c30, extra: wide.c38:transformation}
  uses: wide.c39:filter
  shows: results
wide_cache:
  code: wide.cache().orderBy("c35").limit(1).select("c30").write.parquet(f"{root}/out/wide_cache")
  target: out/wide_cache
  columns: {c30: wide.c30}
  uses: wide.c35:sort
  shows: results
through_an_rdd:
  frame: >-
    spark.createDataFrame(users.rdd.map(lambda row: (row.id,)), "id long").join(orders, "id").select("id", "status")
  columns: {id: "", status: orders.status}
  uses: orders.id:join
  shows: results
  blind: users
odd_names:
  code: |
    odd = users.select(F.col("name").alias("a, b#1 (x"), F.col("region").alias("First Name"), F.lit("x\ny").alias("é"))
    odd.write.json(f"{root}/out/odd")
  target: out/odd
  columns: {"a, b#1 (x": users.name, First Name: users.region, é: ""}
  shows: results
inserted:
  code: users.select("id", "region").write.insertInto("sink")
  target: default.sink
  columns: {a: users.id, b: users.region}
  shows: results
  replaced: false
partitioned:
  code: users.write.partitionBy("region").parquet(f"{root}/out/users")
  target: out/users
  columns: {id: users.id, name: users.name, region: users.region}
  uses: users.region:sort
  shows: results
from_a_path:
  frame: spark.read.parquet(f"{root}/out/users/region=eu", f"{root}/out/users/region=us").select("name")
  columns: {name: out/users.name}
version_two:
  settings: {spark.sql.sources.useV1SourceList: ""}
  frame: spark.read.parquet(f"{root}/out/users").where("region = 'eu'").select("name")
  columns: {name: out/users.name}
  uses: out/users.region:filter
into_hive:
  only: 3
  code: |
    spark.sql("create table raw.hive (a int, b string) partitioned by (p string) stored as textfile")
    spark.sql("insert into raw.hive partition (p = 'x') select id, name from raw.users")
  target: raw.hive
  columns: {a: users.id, b: users.name}
  shows: results
  replaced: false
from_hive:
  only: 3
  sql: select b from raw.hive where p = 'x'
  columns: {b: hive.b}
  uses: hive.p:filter
into_jdbc:
  code: >-
    users.select("id", "name").write.jdbc(JDBC, "app.people", properties={"user": "app", "password": "hunter2"})
  target: crm.app.people
  columns: {id: users.id, name: users.name}
from_jdbc:
  frame: spark.read.jdbc(JDBC, "app.people").where("id > 0").select("name")
  columns: {name: people.name}
  uses: people.id:filter
jdbc_query:
  frame: spark.read.jdbc(JDBC, '(select "id"\n\nfrom app.people where \'secret\' > \'a\') q')
  columns: {id: ""}
  blind: people
extended:
  settings: {spark.sql.ui.explainMode: extended}
  code: |
    read = spark.read.parquet(f"{root}/out/users").select("id", "name", F.upper("region").alias("unused"))
    read.where("id > 0").select("name").write.parquet(f"{root}/out/extended")
  target: out/extended
  columns: {name: out/users.name}
  uses: out/users.id:filter out/users.region:mention
streamed:
  code: |
    stream = spark.readStream.schema("`First Name` string").json(f"{root}/out/odd").toDF("name").writeStream
    stream.trigger(availableNow=True).start(f"{root}/out/streamed", checkpointLocation=f"{root}/at").awaitTermination()
  target: out/streamed
  columns: {name: out/odd.First Name}
  shows: results
  replaced: false
