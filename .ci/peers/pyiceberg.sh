conda_env pyiceberg python=3.13 pyiceberg=0.11.1 pyarrow=25 sqlalchemy
export FLOORPLAN_PYICEBERG_PYTHON=$tools/pyiceberg/bin/python
