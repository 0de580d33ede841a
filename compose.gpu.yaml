# Gives NVIDIA GPUs to the policy and to the simulator's renderer:
#   docker compose -f compose.yaml -f compose.gpu.yaml up
services:
  sim:
    environment:
      # "graphics" brings in the driver's EGL library.
      NVIDIA_DRIVER_CAPABILITIES: compute,graphics,utility
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu, compute, graphics, utility] }

  policy:
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
