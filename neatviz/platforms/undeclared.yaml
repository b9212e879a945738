# What a processor has where its platform file declares nothing. Format 1 fixes these, so they never change.
contract:
  precisions: [int8, bf16]
  input_layout: tiles
  input_tiles: {height: 32, width: 32}
  output_layout: tiles
  output_tiles: {height: 16, width: 16, align_c16: true, cblock: true}
  padding_bytes: 16
  takes_uint8: false
fusions:
  BoxDecode: {work: [view, detessellate, dequantize], into: box_decode, named_for: box_decode}
  Preproc: {work: [picture, quantize, tessellate], repeats: picture, into: pack, named_for: picture}
  QuantTess: {work: [quantize, tessellate], named_for: [quantize, tessellate]}
  CastTess: {work: [quantize, tessellate], named_for: [cast, tessellate]}
  DetessDequant: {work: [detessellate, dequantize], all_heads: true, named_for: [detessellate, dequantize]}
  DetessCast: {work: [detessellate, dequantize], all_heads: true, named_for: [detessellate, cast]}
