conda_env polars python=3.13 polars=1.44 pyarrow=25
export FLOORPLAN_POLARS_PYTHON=$tools/polars/bin/python
