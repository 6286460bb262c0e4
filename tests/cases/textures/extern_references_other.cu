texture<float, 1> shared_row;

void bind_shared_row(const float* values, size_t* offset) { cudaBindTexture(offset, shared_row, values, 12); }
