"""What we keep on disk, under `.datalineage/`."""
