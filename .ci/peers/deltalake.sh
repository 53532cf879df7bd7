conda_env deltalake python=3.12 deltalake=1.5.0 pyarrow=25
export FLOORPLAN_DELTALAKE_PYTHON=$tools/deltalake/bin/python
