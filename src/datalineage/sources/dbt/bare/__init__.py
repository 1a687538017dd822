"""A dbt project read from its own files, with no warehouse and no run of dbt."""
