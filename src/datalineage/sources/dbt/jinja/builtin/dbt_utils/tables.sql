{# Those that ask for columns fall back on a star when some are not known, wherever that means the same. #}

{% macro _all_but(names) -%}
    * except (__if_present__{% for name in names %}, {{ _any_case(name) }}{% endfor %})
{%- endmacro %}

{% macro _any_case(name) -%}
    {{ adapter.quote(name | upper if target.type == 'snowflake' else name | lower) }}
{%- endmacro %}

{% macro default__get_filtered_columns_in_relation(from, except=[]) %}
    {% set unwanted, kept = except | map('lower') | list, [] %}
    {% for column in adapter.get_columns_in_relation(from) if (column.name ~ '') | lower not in unwanted %}
        {% do kept.append(column.name) %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}

{% macro default__star(
    from, relation_alias=false, except=[], prefix='', suffix='', quote_identifiers=true, unquote_aliases=false, rename={}
) -%}
    {%- set qualifier = relation_alias ~ '.' if relation_alias else '' -%}
    {%- if not (_known_columns(from).complete or prefix or suffix or rename) -%}
        {{ qualifier }}{{ _all_but(except) }}
    {%- else -%}
        {%- set spell = adapter.quote if quote_identifiers else render -%}
        {%- for name in dbt_utils.get_filtered_columns_in_relation(from, except) %}
            {{ qualifier }}{{ spell(name) }}
            {%- set alias = rename.get(name ~ '', rename.get((name ~ '') | lower, prefix ~ name ~ suffix)) -%}
            {%- if alias != name ~ '' %} as {{ alias if unquote_aliases else spell(alias) }}{% endif %}
            {{- ',' if not loop.last }}
        {%- endfor %}
    {% endif -%}
{%- endmacro %}

{% macro default__union_relations(
    relations, column_override=none, include=[], exclude=[], source_column_name='_dbt_source_relation', where=none
) -%}
    {%- set wanted, unwanted = include | map('lower') | list, exclude | map('lower') | list -%}
    {%- for relation in relations %}
        {%- set known = _known_columns(relation) if include or column_override else {} %}
        select
            {% if source_column_name %}'{{ relation }}' as {{ source_column_name }},{% endif %}
            {% if known.complete -%}
                {%- for column in known.columns if column.name | lower in wanted or not (include or column.name | lower in unwanted) %}
                    {% set type = (column_override or {}).get(column.name) -%}
                    {{ 'cast(' ~ column.quoted ~ ' as ' ~ type ~ ') as ' if type }}{{ column.quoted }}{{ ',' if not loop.last }}
                {%- else %}
                    null as {{ include[0] }}
                {%- endfor %}
            {%- else -%}
                {{ include | join(', ') or _all_but(exclude) }}
            {%- endif %}
        from {{ relation }} {% if where %}where {{ where }}{% endif %}
        {{ 'union all by name' if not loop.last }}
    {%- endfor %}
{% endmacro %}

{% macro default__unpivot(
    relation=none, cast_to='varchar', exclude=none, remove=none, field_name='field_name', value_name='value',
    quote_identifiers=false
) -%}
    {%- set spell = adapter.quote if quote_identifiers else render -%}
    {%- for name in dbt_utils.get_filtered_columns_in_relation(relation, (exclude or []) + (remove or [])) %}
        select {% for kept in exclude or [] %}{{ spell(kept) }}, {% endfor %}
            '{{ name }}' as {{ spell(field_name) }}, cast({{ spell(name) }} as {{ cast_to }}) as {{ spell(value_name) }}
        from {{ relation }} {{ 'union all' if not loop.last }}
    {%- endfor %}
{% endmacro %}

{% macro default__nullcheck(cols) -%}
    {%- for column in cols %}
        {% if column.is_string() %}nullif({{ column.name }}, '') as {% endif %}{{ column.name }}{{ ',' if not loop.last }}
    {%- endfor %}
{% endmacro %}

{% macro default__nullcheck_table(relation) -%}
    select {{ dbt_utils.nullcheck(adapter.get_columns_in_relation(relation)) }} from {{ relation }}
{%- endmacro %}

{% macro default__deduplicate(relation, partition_by, order_by) -%}
    select * from {{ relation }} qualify row_number() over (partition by {{ partition_by }} order by {{ order_by }}) = 1
{%- endmacro %}

{% macro default__get_column_values(table, column, order_by='count(*) desc', max_records=none, default=none, where=none) %}
    {% set query -%}
        select {{ column }} as value from {{ table }} {% if where %}where {{ where }}{% endif %}
        group by {{ column }} order by {{ order_by }} {% if max_records %}limit {{ max_records }}{% endif %}
    {%- endset %}
    {{ return(run_query(query)) }}
{% endmacro %}

{% macro default__get_single_value(query, default=none) %}{{ return(run_query(query)) }}{% endmacro %}
{% macro default__get_query_results_as_dict(query) %}{{ return(run_query(query)) }}{% endmacro %}

{% macro default__get_relations_by_pattern(schema_pattern, table_pattern, exclude='', database=target.database) %}
    {% do adapter.list_relations(database, schema_pattern, table_pattern, exclude) %}
    {% set wildcard = '__unknown_any__' %}
    {{ return([api.Relation.create(database, schema_pattern | replace('%', wildcard), table_pattern | replace('%', wildcard))]) }}
{% endmacro %}

{% macro default__get_relations_by_prefix(schema, prefix, exclude='', database=target.database) %}
    {{ return(dbt_utils.get_relations_by_pattern(schema, prefix ~ '%', exclude, database)) }}
{% endmacro %}
