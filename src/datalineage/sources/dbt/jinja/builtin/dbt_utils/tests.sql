{# The tests whose arguments are more than the names of the tested model's columns. #}

{% macro default__test_expression_is_true(model, expression, column_name=none, condition='1 = 1') -%}
    select 1 as failed from {{ model }} where {{ condition }} and not ({{ column_name or '' }} {{ expression }})
{%- endmacro %}

{% macro default__test_accepted_range(model, column_name, min_value=none, max_value=none, inclusive=true) -%}
    select {{ column_name }} from {{ model }} where {{ column_name }}
    not between {{ 'null' if min_value is none else min_value }} and {{ 'null' if max_value is none else max_value }}
{%- endmacro %}

{% macro default__test_relationships_where(model, column_name, to, field, from_condition='1 = 1', to_condition='1 = 1') -%}
    select id from (select {{ column_name }} as id from {{ model }} where {{ from_condition }}) child
    where id not in (select id from (select {{ field }} as id from {{ to }} where {{ to_condition }}) parent)
{%- endmacro %}

{% macro default__test_cardinality_equality(model, column_name, to, field) -%}
    select {{ column_name }}, count(*) as num_rows from {{ model }} group by 1
    {{ dbt.except() }} select {{ field }}, count(*) as num_rows from {{ to }} group by 1
{%- endmacro %}

{% macro default__test_equal_rowcount(model, compare_model, group_by_columns=[]) -%}
    {%- set keys = group_by_columns | join(', ') or '1' -%}
    select {{ keys }}, count(*) as num_rows from {{ model }} group by {{ keys }}
    {{ dbt.except() }} select {{ keys }}, count(*) as num_rows from {{ compare_model }} group by {{ keys }}
{%- endmacro %}

{% macro default__test_fewer_rows_than(model, compare_model, group_by_columns=[]) -%}
    {{ dbt_utils.default__test_equal_rowcount(model, compare_model, group_by_columns) }}
{%- endmacro %}

{% macro default__test_equality(model, compare_model, compare_columns=none, exclude_columns=none, precision=none) -%}
    {%- set columns = compare_columns | join(', ') if compare_columns else dbt_utils.star(model, except=exclude_columns or []) -%}
    select {{ columns }} from {{ model }} {{ dbt.except() }} select {{ columns }} from {{ compare_model }}
{%- endmacro %}
