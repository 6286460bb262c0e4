// A program whose inner loops call small functions of other files. `whole.cu` is the same program in one file.
#pragma once

struct Vector { float x, y, z; };
__device__ Vector operator+(Vector a, Vector b);
__device__ Vector operator-(Vector a, Vector b);
__device__ Vector operator*(Vector a, float factor);
__device__ float dot(Vector a, Vector b);
__device__ Vector normalised(Vector a);

struct Random {
  unsigned state;
  __device__ explicit Random(unsigned seed);
  __device__ float uniform();
  __device__ Vector direction();
};

struct Sphere { Vector centre; float radius; };
constexpr int SPHERES = 16;
extern __constant__ Sphere spheres[SPHERES];
void place_spheres();
__device__ float distance_to(const Sphere& sphere, Vector from, Vector along);
__device__ Vector attraction(Vector on, Vector from);
__device__ float sample(const float* image, int side, int x, int y);

constexpr int BLOCK = 128;
__global__ void trace(float* out, int bounces);
__global__ void attract(float* out, int tiles);
__global__ void blur(float* out, const float* image, int side);
