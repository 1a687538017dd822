{#
    This SQL is only analysed, never run. So where warehouses differ, it calls a function that none of them has,
    which parses in every dialect and reads the same columns.
#}

{% macro default__dateadd(datepart, interval, from_date_or_timestamp) -%}
    dbt_dateadd('{{ datepart | replace("'", '') | lower }}', {{ interval }}, {{ from_date_or_timestamp }})
{%- endmacro %}

{% macro default__datediff(first_date, second_date, datepart) -%}
    cast(dbt_datediff({{ first_date }}, {{ second_date }}, '{{ datepart | replace("'", '') | lower }}') as bigint)
{%- endmacro %}

{% macro default__date_trunc(datepart, date) -%}
    dbt_date_trunc('{{ datepart | replace("'", '') | lower }}', {{ date }})
{%- endmacro %}

{% macro default__last_day(date, datepart) -%}
    cast(dbt_last_day({{ date }}, '{{ datepart | replace("'", '') | lower }}') as date)
{%- endmacro %}

{% macro default__date(year, month, day) -%}
    cast(dbt_date({{ year }}, {{ month }}, {{ day }}) as date)
{%- endmacro %}

{% macro default__current_timestamp() %}current_timestamp{% endmacro %}
{% macro default__current_timestamp_backcompat() %}current_timestamp{% endmacro %}
{% macro default__current_timestamp_in_utc_backcompat() %}current_timestamp{% endmacro %}
{% macro default__snapshot_get_time() %}current_timestamp{% endmacro %}

{% macro default__cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}
{% macro default__safe_cast(field, type) %}try_cast({{ field }} as {{ type }}){% endmacro %}
{% macro default__cast_bool_to_text(field) %}cast({{ field }} as {{ type_string() }}){% endmacro %}

{% macro default__concat(fields) %}concat({{ fields | join(', ') }}){% endmacro %}
{% macro default__hash(field) %}md5(cast({{ field }} as {{ type_string() }})){% endmacro %}
{% macro default__length(expression) %}length({{ expression }}){% endmacro %}
{% macro default__position(substring_text, string_text) %}dbt_position({{ substring_text }}, {{ string_text }}){% endmacro %}
{% macro default__replace(field, old_chars, new_chars) %}replace({{ field }}, {{ old_chars }}, {{ new_chars }}){% endmacro %}
{% macro default__right(string_text, length_expression) %}right({{ string_text }}, {{ length_expression }}){% endmacro %}
{% macro default__string_literal(value) %}'{{ value }}'{% endmacro %}
{% macro default__escape_single_quotes(expression) %}{{ expression | replace("'", "''") }}{% endmacro %}
{% macro default__equals(expr1, expr2) %}({{ expr1 }} is not distinct from {{ expr2 }}){% endmacro %}

{% macro default__split_part(string_text, delimiter_text, part_number) -%}
    split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }})
{%- endmacro %}

{% macro default__any_value(expression) %}any_value({{ expression }}){% endmacro %}
{% macro default__bool_or(expression) %}bool_or({{ expression }}){% endmacro %}

{% macro default__listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
    {%- set gathered = 'array_agg(' ~ measure ~ ' ' ~ (order_by_clause or '') ~ ')' -%}
    cast(dbt_listagg({{ gathered }}, {{ delimiter_text }}, {{ limit_num or 'null' }}) as {{ type_string() }})
{%- endmacro %}

{% macro default__array_construct(inputs=[], data_type='integer') %}dbt_array({{ inputs | join(', ') }}){% endmacro %}
{% macro default__array_append(array, new_element) %}dbt_array_append({{ array }}, {{ new_element }}){% endmacro %}
{% macro default__array_concat(array_1, array_2) %}dbt_array_concat({{ array_1 }}, {{ array_2 }}){% endmacro %}

{% macro default__except() %}except{{ ' distinct' if target.type == 'bigquery' }}{% endmacro %}
{% macro default__intersect() %}intersect{{ ' distinct' if target.type == 'bigquery' }}{% endmacro %}

{% macro default__type_string() -%}
    {{ 'string' if target.type in ('bigquery', 'spark', 'databricks', 'clickhouse') else 'varchar' }}
{%- endmacro %}
{% macro default__type_timestamp() %}timestamp{% endmacro %}
{% macro default__type_float() %}{{ 'float64' if target.type == 'bigquery' else 'float' }}{% endmacro %}
{% macro default__type_numeric() %}numeric(28, 6){% endmacro %}
{% macro default__type_bigint() %}bigint{% endmacro %}
{% macro default__type_int() %}integer{% endmacro %}
{% macro default__type_boolean() %}boolean{% endmacro %}

{% macro default__generate_series(upper_bound) -%}
    select generated_number from (select dbt_series({{ upper_bound }}) as generated_number) series
{%- endmacro %}

{% macro default__date_spine(datepart, start_date, end_date) -%}
    select dbt_date_spine(({{ start_date }}), ({{ end_date }})) as date_{{ datepart }}
    from (select 1 as step) steps where ({{ start_date }}) < ({{ end_date }})
{%- endmacro %}

{% macro get_quoted_csv(column_names) -%}
    {% for name in column_names %}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro set_sql_header(config) %}{{ config.set('sql_header', caller()) }}{% endmacro %}
{% macro get_where_subquery(relation) %}{{ return(relation) }}{% endmacro %}
{% macro before_begin(sql) %}{{ return(sql) }}{% endmacro %}
{% macro in_transaction(sql) %}{{ return(sql) }}{% endmacro %}
{% macro after_commit(sql) %}{{ return(sql) }}{% endmacro %}
