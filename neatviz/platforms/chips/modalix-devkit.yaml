# Modalix as today's runtime uses it. `modalix` follows Neat's backend document; this holds only what differs.
extends: modalix
name: modalix-devkit
about: The Modalix DevKit with today's Neat runtime, which decodes boxes on the Arm cores.

processors:
  EV74:
    about: The vision processor, which Neat also calls the CVU. It resizes, converts, quantises and tiles.
    runs: {boxes: null}

memories:
  CMA:
    about: The part of the DRAM that Linux sets aside for the video codecs' buffer pools.
    capacity_bytes: 1788000000

per_stream:
  decode: {pool_in: CMA}
  encode: {pool_in: CMA}

prefer: {boxes: A65}
remarks: {boxes: null}

sources:
  memories.CMA.capacity_bytes: "published: 1,788 MB on SDK 2.1.3 (sairam5096/modalix-multistream-detector). Platform 3.0 shows 10 GB."
