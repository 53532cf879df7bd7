conda_env seaweedfs seaweedfs=4.18
export FLOORPLAN_WEED=$tools/seaweedfs/bin/weed
