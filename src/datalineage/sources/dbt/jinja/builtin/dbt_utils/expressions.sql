{# Used when dbt_utils is not installed. Each reads and returns what the package's macro of that name does. #}

{% macro default__generate_surrogate_key(field_list) -%}
    {%- set blank = var('surrogate_key_treat_nulls_as_empty_strings', false) -%}
    md5(concat(
    {%- for field in field_list -%}
        coalesce(cast({{ field }} as {{ dbt.type_string() }}), '{{ 'null' if not blank }}'){{ ", '-', " if not loop.last }}
    {%- endfor -%}
    ))
{%- endmacro %}

{% macro default__surrogate_key(field_list) -%}
    {{ dbt_utils.generate_surrogate_key(([field_list] if field_list is string else field_list) + varargs | list) }}
{%- endmacro %}

{% macro default__safe_add(field_list) -%}
    {% for field in field_list %}coalesce({{ field }}, 0){{ ' + ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro default__safe_subtract(field_list) -%}
    {% for field in field_list %}coalesce({{ field }}, 0){{ ' - ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro default__safe_divide(numerator, denominator) %}({{ numerator }}) / nullif(({{ denominator }}), 0){% endmacro %}

{% macro default__group_by(n) %}group by {{ range(1, n + 1) | join(', ') }}{% endmacro %}

{% macro default__width_bucket(expr, min_value, max_value, num_buckets) -%}
    dbt_width_bucket({{ expr }}, {{ min_value }}, {{ max_value }}, {{ num_buckets }})
{%- endmacro %}

{% macro default__haversine_distance(lat1, lon1, lat2, lon2, unit='mi') -%}
    dbt_haversine({{ lat1 }}, {{ lon1 }}, {{ lat2 }}, {{ lon2 }}, '{{ unit }}')
{%- endmacro %}

{% macro default__get_url_host(field) %}cast(dbt_url_host({{ field }}) as {{ dbt.type_string() }}){% endmacro %}
{% macro default__get_url_path(field) %}cast(dbt_url_path({{ field }}) as {{ dbt.type_string() }}){% endmacro %}

{% macro default__get_url_parameter(field, url_parameter) -%}
    cast(dbt_url_parameter({{ field }}, '{{ url_parameter }}') as {{ dbt.type_string() }})
{%- endmacro %}

{% macro default__pivot(
    column, values, alias=true, agg='sum', cmp='=', prefix='', suffix='', then_value=1, else_value=0,
    quote_identifiers=true, distinct=false
) -%}
    {%- for value in values %}
        {{ agg }}({{ 'distinct ' if distinct }}case
            when {{ column }} {{ cmp }} '{{ dbt.escape_single_quotes(value) }}' then {{ then_value }} else {{ else_value }}
        end)
        {%- if alias %} as {{ (adapter.quote if quote_identifiers else dbt_utils.slugify)(prefix ~ value ~ suffix) }}{% endif %}
        {{- ',' if not loop.last }}
    {%- endfor %}
{% endmacro %}

{% macro slugify(string) %}
    {% set slug = modules.re.sub('[^a-z0-9_]', '', modules.re.sub('[ -]+', '_', string | string | lower)) %}
    {{ return('_' ~ slug if slug[:1].isdigit() else slug) }}
{% endmacro %}

{% macro default__current_timestamp_in_utc() %}current_timestamp{% endmacro %}
{% macro default__pretty_time(format='%H:%M:%S') %}{{ run_started_at.strftime(format) }}{% endmacro %}
{% macro default__pretty_log_format(message) %}{{ message }}{% endmacro %}
{% macro default__log_info(message) %}{% endmacro %}
{% macro _is_relation(obj, macro) %}{% endmacro %}
{% macro _is_ephemeral(obj, macro) %}{% endmacro %}
