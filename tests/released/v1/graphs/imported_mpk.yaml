neatviz: 1
name: small
platform: modalix
stages:
  images: {op: input, shape: [1, 64, 64, 3], dtype: float32}
  quantize: {op: quantize, inputs: images, scale: 255.0, zero_point: -128, label: MLA_0/tuple_get_item_1_quantization_transform}
  tessellate: {op: tessellate, inputs: quantize, tile: [64, 13, 3], label: MLA_0/tuple_get_item_2_tessellation_transform}
  MLA_3: {op: model, inputs: tessellate, dtype: int8, mla_tess: false, boundary: explicit, input_bytes: [12288], raw_outputs: [{shape: [1, 5120], dtype: int8}]}
  unpack: {op: unpack, inputs: MLA_3, parts: [{shape: [1, 4096], dtype: int8}, {shape: [1, 1024], dtype: int8}], label: MLA_0/tuple_get_item_4_unpack_transform}
  detessellate_0: {op: detessellate, inputs: unpack.out0, shape: [1, 8, 8, 64], dtype: int8, tile: [3, 8, 16], align_c16: true, cblock: true, label: MLA_0/tuple_get_item_5_detessellation_transform}
  detessellate_1: {op: detessellate, inputs: unpack.out1, shape: [1, 8, 8, 6], dtype: int8, tile: [3, 8, 16], align_c16: true, cblock: true, label: MLA_0/tuple_get_item_6_detessellation_transform}
  dequantize_0: {op: dequantize, inputs: detessellate_0, scale: 8.5, zero_point: 3, label: MLA_0/tuple_get_item_7_dequantization_transform}
  dequantize_1: {op: dequantize, inputs: detessellate_1, scale: 8.5, zero_point: 3, label: MLA_0/tuple_get_item_8_dequantization_transform}
  result: {op: output, inputs: [dequantize_0, dequantize_1]}
