#!/bin/sh
# Submits one night's update as a Ray Job, and waits for it. See docs/updating.md.
# Usage: nightly.sh s3://hospital [2024-03-01]
set -eu
root=${1:?give the folder that holds runs/dedup, nights/ and requests/}
night=${2:-$(date -u +%F)}

exec ray job submit -- clinsts update "$root/runs/dedup" "$root/nights/$night" \
  --erase-patients "$root/requests/erase.txt" \
  --merge-patients "$root/requests/merge.txt" \
  --keep-changes 90
