project('example', 'cpp', 'cuda')
executable('app', 'main.cpp', 'compute.cu', 'scale.cu', cuda_args: ['-rdc=true'], link_args: ['-cudart', 'shared'])
