"""home_assistant.py FOLDER PORT: Home Assistant's core with its MQTT integration alone, for a
broker on loopback. It answers each line of its input with all entities, as JSON. Its web server is
left out, so it opens no other socket."""

import asyncio
import json
import logging
import pathlib
import sys
from unittest import mock

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def main():
    hass = core.HomeAssistant(sys.argv[1])
    pathlib.Path(hass.config.path("configuration.yaml")).touch()
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    logging.basicConfig(level=logging.WARNING)
    await bootstrap.async_load_base_functionality(hass)
    hass.http = mock.Mock()
    hass.config.components.add("http")
    assert await async_setup_component(hass, "mqtt", {})
    await hass.async_start()
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    flow = await hass.config_entries.flow.async_configure(
        flow["flow_id"], {"broker": "127.0.0.1", "port": int(sys.argv[2])})
    assert flow["type"] == "create_entry", flow
    while await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps({each.entity_id: {"state": each.state, **each.attributes}
                          for each in hass.states.async_all()}), flush=True)
    await hass.async_stop()


asyncio.run(main())
