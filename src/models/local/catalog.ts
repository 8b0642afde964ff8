/** A file in a Hugging Face repository. Its digest is pinned, so a mirror need not be trusted. */
export interface RemoteFile {
  name: string;
  bytes: number;
  sha256: string;
}

export interface Weights {
  /** As in `local/ID`. */
  id: string;
  name: string;
  repository: string;
  revision: string;
  /** One GGUF file, or the publisher's config, tokenizer and safetensors, which are converted here. */
  files: RemoteFile[];
}

const SMOLLM2_TOKENIZER: RemoteFile = {
  name: 'tokenizer.json',
  bytes: 2_104_556,
  sha256: '9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c',
};

const QWEN3: Weights = {
  id: 'qwen3-1.7b',
  name: 'Qwen3 1.7B',
  repository: 'Qwen/Qwen3-1.7B-GGUF',
  revision: 'main',
  files: [
    {
      name: 'Qwen3-1.7B-Q8_0.gguf',
      bytes: 1_834_426_016,
      sha256: '061b54daade076b5d3362dac252678d17da8c68f07560be70818cace6590cb1a',
    },
  ],
};

const SMOLLM2: Weights = {
  id: 'smollm2-1.7b',
  name: 'SmolLM2 1.7B',
  repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
  revision: '31b70e2e869a7173562077fd711b654946d38674',
  files: [
    { name: 'config.json', bytes: 908, sha256: '994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea' },
    SMOLLM2_TOKENIZER,
    {
      name: 'model.safetensors',
      bytes: 3_422_777_952,
      sha256: 'f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8',
    },
  ],
};

const SMOLLM2_TINY: Weights = {
  id: 'smollm2-360m',
  name: 'SmolLM2 360M',
  repository: 'HuggingFaceTB/SmolLM2-360M-Instruct',
  revision: 'a10cc1512eabd3dde888204e902eca88bddb4951',
  files: [
    { name: 'config.json', bytes: 846, sha256: '224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee' },
    SMOLLM2_TOKENIZER,
    {
      name: 'model.safetensors',
      bytes: 723_674_912,
      sha256: 'e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e',
    },
  ],
};

/** What plain `local` means: the first of these that can be had. */
export const DEFAULT_WEIGHTS: readonly [Weights, ...Weights[]] = [QWEN3, SMOLLM2];

export const NAMED_WEIGHTS: readonly Weights[] = [...DEFAULT_WEIGHTS, SMOLLM2_TINY];

export function downloadSize(weights: Weights): number {
  return weights.files.reduce((sum, file) => sum + file.bytes, 0);
}
