do $$
declare fields text;
begin
    select string_agg(field, ', ') into fields from ops.export_fields;
    execute format('create table ops.crm_export as select %s from raw.orders', fields);
end $$;
