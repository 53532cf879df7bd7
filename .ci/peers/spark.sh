conda_env spark python=3.13 pyspark=4.1.2
export FLOORPLAN_SPARK_HOME=$tools/spark/lib/python3.13/site-packages/pyspark
