#!/bin/sh
# Runs a real Neo4j without Docker, in the foreground, until Ctrl-C. Needs a JDK (17 or 21) and Maven.
#
#   NEO4J_PASSWORD=... graphdb/start.sh [DATA_FOLDER [PORT]]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
: "${NEO4J_PASSWORD:?set it to the password that user neo4j shall have, of 8 characters or more}"

classpath=$here/target/classpath
if [ ! -s "$classpath" ] || [ "$here/pom.xml" -nt "$classpath" ] || [ ! -f "$(cut -d: -f1 "$classpath")" ]; then
    echo "Fetching Neo4j with Maven" >&2
    mvn --batch-mode --quiet --file "$here/pom.xml" dependency:build-classpath -Dmdep.outputFile="$classpath" >&2
    touch "$classpath"
fi

# The graph is small and the runs are short, so the JVM is set up for a quick start.
exec java -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED \
    --add-opens=java.base/sun.nio.ch=ALL-UNNAMED \
    -cp "$(cat "$classpath")" "$here/Server.java" "${1:-$here/target/data}" "${2:-7687}"
