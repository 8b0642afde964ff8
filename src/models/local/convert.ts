// Makes a GGUF file of a SmolLM2 checkpoint. The input's digests are pinned, so its shape is known.
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { encodeHeader, encodeTensor, type MetadataValue, type TensorInfo } from './gguf.js';

interface Config {
  max_position_embeddings: number;
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

interface StoredTensor extends TensorInfo {
  position: number;
  bytes: number;
}

const TENSOR_NAMES: Record<string, string> = {
  embed_tokens: 'token_embd',
  norm: 'output_norm',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  q_proj: 'attn_q',
  k_proj: 'attn_k',
  v_proj: 'attn_v',
  o_proj: 'attn_output',
  gate_proj: 'ffn_gate',
  up_proj: 'ffn_up',
  down_proj: 'ffn_down',
};
const TokenType = { normal: 1, control: 3 } as const;
const MOSTLY_Q8 = 7;
const CHATML =
  "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

function metadataOf(config: Config, tokenizer: Tokenizer): Record<string, MetadataValue> {
  const tokens = Object.entries(tokenizer.model.vocab)
    .sort((a, b) => a[1] - b[1])
    .map(([token]) => token);
  const types = new Int32Array(tokens.length).fill(TokenType.normal);
  for (const { id } of tokenizer.added_tokens) types[id] = TokenType.control;
  return {
    'general.architecture': 'llama',
    'general.file_type': MOSTLY_Q8,
    'llama.context_length': config.max_position_embeddings,
    'llama.embedding_length': config.hidden_size,
    'llama.feed_forward_length': config.intermediate_size,
    'llama.block_count': config.num_hidden_layers,
    'llama.attention.head_count': config.num_attention_heads,
    'llama.attention.head_count_kv': config.num_key_value_heads,
    'llama.attention.layer_norm_rms_epsilon': { float: config.rms_norm_eps },
    'llama.rope.freq_base': { float: config.rope_theta },
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': 'smollm',
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.token_type': types,
    'tokenizer.ggml.merges': tokenizer.model.merges,
    'tokenizer.ggml.bos_token_id': config.bos_token_id,
    'tokenizer.ggml.eos_token_id': config.eos_token_id,
    'tokenizer.ggml.add_bos_token': false,
    'tokenizer.chat_template': CHATML,
  };
}

async function readAt(file: FileHandle, position: number, bytes: number): Promise<Buffer> {
  return (await file.read(Buffer.allocUnsafeSlow(bytes), 0, bytes, position)).buffer;
}

async function listTensors(safetensors: FileHandle): Promise<StoredTensor[]> {
  const headerBytes = (await readAt(safetensors, 0, 8)).readUInt32LE();
  const header: Record<string, { shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    String(await readAt(safetensors, 8, headerBytes)),
  );
  return Object.entries(header).flatMap(([key, { shape, data_offsets: offsets }]) => {
    const [, layer, part = ''] = /^model\.(?:layers\.(\d+)\.)?(?:\w+\.)?(\w+)\.weight$/.exec(key) ?? [];
    if (!part) return [];
    const name = `${layer ? `blk.${layer}.` : ''}${TENSOR_NAMES[part]}.weight`;
    return [{ name, shape, position: 8 + headerBytes + offsets[0], bytes: offsets[1] - offsets[0] }];
  });
}

/** The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbours. */
function interleaveHeads(values: Uint16Array, config: Config): Uint16Array {
  const columns = config.hidden_size;
  const headRows = columns / config.num_attention_heads;
  const result = new Uint16Array(values.length);
  for (let row = 0; row * columns < values.length; row++) {
    const within = row % headRows;
    const from = row - within + (within >> 1) + (within & 1) * (headRows / 2);
    result.set(values.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return result;
}

export async function convertToGguf(
  folder: string,
  path: string,
  onProgress: (done: number, total: number) => void,
): Promise<void> {
  const config: Config = JSON.parse(await readFile(join(folder, 'config.json'), 'utf8'));
  const tokenizer: Tokenizer = JSON.parse(await readFile(join(folder, 'tokenizer.json'), 'utf8'));
  const input = await open(join(folder, 'model.safetensors'));
  const output = await open(path, 'w');
  try {
    const tensors = await listTensors(input);
    const total = tensors.reduce((sum, tensor) => sum + tensor.bytes, 0);
    await output.appendFile(encodeHeader(metadataOf(config, tokenizer), tensors));
    let done = 0;
    for (const tensor of tensors) {
      const values = new Uint16Array((await readAt(input, tensor.position, tensor.bytes)).buffer);
      const rotated = /attn_[qk]\./.test(tensor.name);
      await output.appendFile(encodeTensor(tensor, rotated ? interleaveHeads(values, config) : values));
      done += tensor.bytes;
      onProgress(done, total);
    }
  } finally {
    await Promise.all([input.close(), output.close()]);
  }
}
