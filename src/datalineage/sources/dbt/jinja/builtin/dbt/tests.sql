{# Each reads the columns that dbt's test of that name does. #}

{% macro default__test_not_null(model, column_name) -%}
    select {{ column_name }} from {{ model }} where {{ column_name }} is null
{%- endmacro %}

{% macro default__test_unique(model, column_name) -%}
    select {{ column_name }} as unique_field, count(*) as n_records from {{ model }} group by 1 having count(*) > 1
{%- endmacro %}

{% macro default__test_accepted_values(model, column_name, values, quote=true) -%}
    select {{ column_name }} as value_field, count(*) as n_records from {{ model }}
    where {{ column_name }} not in ('{{ values | join(' ') | replace("'", '') | replace('\\', '') }}') group by 1
{%- endmacro %}

{% macro default__test_relationships(model, column_name, to, field) -%}
    select from_field from (select {{ column_name }} as from_field from {{ model }}) child
    where from_field not in (select to_field from (select {{ field }} as to_field from {{ to }}) parent)
{%- endmacro %}
