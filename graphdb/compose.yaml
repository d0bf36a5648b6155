# NEO4J_PASSWORD=... docker compose --file graphdb/compose.yaml up --detach --wait
name: clinsts

services:
  neo4j:
    image: neo4j:5.26-community
    ports:
      - 127.0.0.1:7687:7687 # Bolt
      - 127.0.0.1:7474:7474 # Neo4j Browser
    # The image's own NEO4J_AUTH refuses a password that holds "/", and prints it. The image runs this as user neo4j.
    command:
      - sh
      - -c
      - neo4j-admin dbms set-initial-password -- "$$INITIAL_PASSWORD" && exec neo4j console
    environment:
      # Not NEO4J_..., since the image writes all such variables into its settings.
      INITIAL_PASSWORD: ${NEO4J_PASSWORD:?set it to a password of 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://localhost:7474"]
      interval: 5s
      retries: 24
    restart: unless-stopped

volumes:
  data:
