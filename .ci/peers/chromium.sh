command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; }
FLOORPLAN_CHROMIUM=$(command -v chromium)
export FLOORPLAN_CHROMIUM
