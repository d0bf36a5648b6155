"""The Neo4j store. schema.cypher describes the graph."""
