# For promtool, which judges the metrics.
DEBS_ALL += prometheus
