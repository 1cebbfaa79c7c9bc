"""The smart home: cameras, MQTT, and the hub that syncs and retrains."""
