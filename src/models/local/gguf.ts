// Writes the parts of a GGUF file (version 3): https://github.com/ggml-org/ggml/blob/master/docs/gguf.md

const ALIGNMENT = 32;
const ValueType = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 } as const;
const TensorType = { float32: 0, q8: 8 } as const;
/** Q8_0 keeps 32 values as a 16-bit scale and 32 signed bytes. */
const BLOCK_VALUES = 32;
const BLOCK_BYTES = 34;

export type MetadataValue = string | boolean | number | { float: number } | string[] | Int32Array;

export interface TensorInfo {
  name: string;
  /** Rows first. Matrices are stored as Q8_0, and vectors as 32-bit floats. */
  shape: number[];
}

const bytesOf = (view: ArrayBufferView): Buffer => Buffer.from(view.buffer, view.byteOffset, view.byteLength);
const uint32 = (value: number): Buffer => bytesOf(Uint32Array.of(value));
const uint64 = (value: number): Buffer => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text: string): Buffer => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const aligned = (size: number): number => Math.ceil(size / ALIGNMENT) * ALIGNMENT;

function encodeValue(value: MetadataValue): Buffer[] {
  if (typeof value === 'string') return [uint32(ValueType.string), string(value)];
  if (typeof value === 'boolean') return [uint32(ValueType.bool), Buffer.of(Number(value))];
  if (typeof value === 'number') return [uint32(ValueType.uint32), uint32(value)];
  if ('float' in value) return [uint32(ValueType.float32), bytesOf(Float32Array.of(value.float))];
  const [type, items] = Array.isArray(value)
    ? [ValueType.string, value.map(string)]
    : [ValueType.int32, [bytesOf(value)]];
  return [uint32(ValueType.array), uint32(type), uint64(value.length), ...items];
}

function storedSize({ shape: [rows = 1, columns] }: TensorInfo): number {
  return aligned(columns === undefined ? rows * 4 : ((rows * columns) / BLOCK_VALUES) * BLOCK_BYTES);
}

/** Everything before the first tensor's data. */
export function encodeHeader(metadata: Record<string, MetadataValue>, tensors: TensorInfo[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [[Buffer.from('GGUF'), uint32(3), uint64(tensors.length), uint64(entries.length)]];
  for (const [key, value] of entries) parts.push([string(key)], encodeValue(value));
  let offset = 0;
  for (const tensor of tensors) {
    const { name, shape } = tensor;
    const type = shape.length === 1 ? TensorType.float32 : TensorType.q8;
    parts.push([string(name), uint32(shape.length), ...shape.map(uint64).reverse(), uint32(type), uint64(offset)]);
    offset += storedSize(tensor);
  }
  const header = Buffer.concat(parts.flat());
  return Buffer.concat([header], aligned(header.length));
}

/** A bfloat16 is the upper half of a float32. */
const FROM_BFLOAT16 = new Float32Array(Uint32Array.from({ length: 1 << 16 }, (_, bits) => bits << 16).buffer);

/** The bits of the nearest float16, for a small positive number. */
function toFloat16(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  return ((exponent + 14) << 10) + Math.round(value * 2 ** (10 - exponent));
}

function quantize(values: Uint16Array, output: Buffer): void {
  // Blocks share their few possible largest values, so each scale is worked out once.
  const scales = new Uint16Array(1 << 15);
  for (let start = 0, at = 0; start < values.length; start += BLOCK_VALUES) {
    const end = start + BLOCK_VALUES;
    let largest = 0;
    for (let i = start; i < end; i++) largest = Math.max(largest, (values[i] as number) & 0x7fff);
    const scale = (FROM_BFLOAT16[largest] as number) / 127;
    const inverse = scale === 0 ? 0 : 1 / scale;
    scales[largest] ||= toFloat16(scale);
    output[at++] = scales[largest] as number;
    output[at++] = (scales[largest] as number) >> 8;
    // Shifted to be positive, so that truncating rounds.
    for (let i = start; i < end; i++) {
      output[at++] = (((FROM_BFLOAT16[values[i] as number] as number) * inverse + 128.5) | 0) - 128;
    }
  }
}

/** A tensor's data, from its bfloat16 values. */
export function encodeTensor(tensor: TensorInfo, values: Uint16Array): Buffer {
  const output = Buffer.alloc(storedSize(tensor));
  if (tensor.shape.length > 1) quantize(values, output);
  else bytesOf(Float32Array.from(values, (bits) => FROM_BFLOAT16[bits] as number)).copy(output);
  return output;
}
