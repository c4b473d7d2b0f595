---
cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
    - name: "0"
      containerEdits:
        deviceNodes:
            - path: /dev/nvidia1
              major: 195
              minor: 1
              fileMode: 438
              permissions: rwm
            - path: /dev/dri/card4
              major: 226
              minor: 4
              fileMode: 432
              permissions: rwm
              gid: 44
            - path: /dev/dri/renderD131
              major: 226
              minor: 131
              fileMode: 432
              permissions: rwm
              gid: 109
        hooks:
            - hookName: createContainer
              path: /usr/bin/nvidia-cdi-hook
              args:
                - nvidia-cdi-hook
                - create-symlinks
                - --link
                - ../card4::/dev/dri/by-path/pci-0000:18:00.0-card
                - --link
                - ../renderD131::/dev/dri/by-path/pci-0000:18:00.0-render
              env:
                - NVIDIA_CTK_DEBUG=false
    - name: "1"
      containerEdits:
        deviceNodes:
            - path: /dev/nvidia0
              major: 195
              fileMode: 438
              permissions: rwm
            - path: /dev/dri/card3
              major: 226
              minor: 3
              fileMode: 432
              permissions: rwm
              gid: 44
            - path: /dev/dri/renderD130
              major: 226
              minor: 130
              fileMode: 432
              permissions: rwm
              gid: 109
        hooks:
            - hookName: createContainer
              path: /usr/bin/nvidia-cdi-hook
              args:
                - nvidia-cdi-hook
                - create-symlinks
                - --link
                - ../card3::/dev/dri/by-path/pci-0000:2a:00.0-card
                - --link
                - ../renderD130::/dev/dri/by-path/pci-0000:2a:00.0-render
              env:
                - NVIDIA_CTK_DEBUG=false
    - name: all
      containerEdits:
        deviceNodes:
            - path: /dev/nvidia0
              major: 195
              fileMode: 438
              permissions: rwm
            - path: /dev/nvidia1
              major: 195
              minor: 1
              fileMode: 438
              permissions: rwm
            - path: /dev/dri/card3
              major: 226
              minor: 3
              fileMode: 432
              permissions: rwm
              gid: 44
            - path: /dev/dri/card4
              major: 226
              minor: 4
              fileMode: 432
              permissions: rwm
              gid: 44
            - path: /dev/dri/renderD130
              major: 226
              minor: 130
              fileMode: 432
              permissions: rwm
              gid: 109
            - path: /dev/dri/renderD131
              major: 226
              minor: 131
              fileMode: 432
              permissions: rwm
              gid: 109
        hooks:
            - hookName: createContainer
              path: /usr/bin/nvidia-cdi-hook
              args:
                - nvidia-cdi-hook
                - create-symlinks
                - --link
                - ../card4::/dev/dri/by-path/pci-0000:18:00.0-card
                - --link
                - ../renderD131::/dev/dri/by-path/pci-0000:18:00.0-render
              env:
                - NVIDIA_CTK_DEBUG=false
            - hookName: createContainer
              path: /usr/bin/nvidia-cdi-hook
              args:
                - nvidia-cdi-hook
                - create-symlinks
                - --link
                - ../card3::/dev/dri/by-path/pci-0000:2a:00.0-card
                - --link
                - ../renderD130::/dev/dri/by-path/pci-0000:2a:00.0-render
              env:
                - NVIDIA_CTK_DEBUG=false
containerEdits:
    env:
        - NVIDIA_CTK_LIBCUDA_DIR=/usr/lib/x86_64-linux-gnu
        - NVIDIA_VISIBLE_DEVICES=void
    deviceNodes:
        - path: /dev/nvidia-modeset
          major: 195
          minor: 254
          fileMode: 438
          permissions: rwm
        - path: /dev/nvidia-uvm
          major: 509
          fileMode: 438
          permissions: rwm
        - path: /dev/nvidia-uvm-tools
          major: 509
          minor: 1
          fileMode: 438
          permissions: rwm
        - path: /dev/nvidiactl
          major: 195
          minor: 255
          fileMode: 438
          permissions: rwm
    hooks:
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - create-symlinks
            - --link
            - ../libnvidia-allocator.so.1::/usr/lib/x86_64-linux-gnu/gbm/nvidia-drm_gbm.so
            - --link
            - libnvidia-vulkan-producer.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-vulkan-producer.so
            - --link
            - libglxserver_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/nvidia/xorg/libglxserver_nvidia.so
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - create-symlinks
            - --link
            - libEGL_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/libEGL_nvidia.so.0
            - --link
            - libGLESv1_CM_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/libGLESv1_CM_nvidia.so.1
            - --link
            - libGLESv2_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/libGLESv2_nvidia.so.2
            - --link
            - libGLX_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/libGLX_indirect.so.0
            - --link
            - libGLX_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/libGLX_nvidia.so.0
            - --link
            - libcuda.so.1::/usr/lib/x86_64-linux-gnu/libcuda.so
            - --link
            - libcuda.so.580.95.05::/usr/lib/x86_64-linux-gnu/libcuda.so.1
            - --link
            - libcudadebugger.so.580.95.05::/usr/lib/x86_64-linux-gnu/libcudadebugger.so.1
            - --link
            - libnvcuvid.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvcuvid.so.1
            - --link
            - libnvcuvid.so.1::/usr/lib/x86_64-linux-gnu/libnvcuvid.so
            - --link
            - libnvidia-allocator.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-allocator.so.1
            - --link
            - libnvidia-cfg.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-cfg.so.1
            - --link
            - libnvidia-encode.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-encode.so.1
            - --link
            - libnvidia-encode.so.1::/usr/lib/x86_64-linux-gnu/libnvidia-encode.so
            - --link
            - libnvidia-fbc.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-fbc.so.1
            - --link
            - libnvidia-ml.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1
            - --link
            - libnvidia-ml.so.1::/usr/lib/x86_64-linux-gnu/libnvidia-ml.so
            - --link
            - libnvidia-ngx.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-ngx.so.1
            - --link
            - libnvidia-nscq.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-nscq.so.2
            - --link
            - libnvidia-nvvm.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-nvvm.so.4
            - --link
            - libnvidia-opencl.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-opencl.so.1
            - --link
            - libnvidia-opticalflow.so.1::/usr/lib/x86_64-linux-gnu/libnvidia-opticalflow.so
            - --link
            - libnvidia-opticalflow.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-opticalflow.so.1
            - --link
            - libnvidia-ptxjitcompiler.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-ptxjitcompiler.so.1
            - --link
            - libnvidia-sandboxutils.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvidia-sandboxutils.so.1
            - --link
            - libnvoptix.so.580.95.05::/usr/lib/x86_64-linux-gnu/libnvoptix.so.1
            - --link
            - libvdpau_nvidia.so.580.95.05::/usr/lib/x86_64-linux-gnu/vdpau/libvdpau_nvidia.so.1
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - enable-cuda-compat
            - --host-driver-version=580.95.05
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - update-ldcache
            - --folder
            - /usr/lib/x86_64-linux-gnu
            - --folder
            - /usr/lib/x86_64-linux-gnu/vdpau
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - disable-device-node-modification
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - update-application-profile
          env:
            - NVIDIA_CTK_DEBUG=false
    mounts:
        - hostPath: /run/nvidia-fabricmanager/socket
          containerPath: /run/nvidia-fabricmanager/socket
          options:
            - nosuid
            - nodev
            - rbind
            - rprivate
            - noexec
        - hostPath: /run/nvidia-persistenced/socket
          containerPath: /run/nvidia-persistenced/socket
          options:
            - nosuid
            - nodev
            - rbind
            - rprivate
            - noexec
        - hostPath: /usr/bin/nvidia-cuda-mps-control
          containerPath: /usr/bin/nvidia-cuda-mps-control
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/bin/nvidia-cuda-mps-server
          containerPath: /usr/bin/nvidia-cuda-mps-server
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/bin/nvidia-debugdump
          containerPath: /usr/bin/nvidia-debugdump
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/bin/nvidia-persistenced
          containerPath: /usr/bin/nvidia-persistenced
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/bin/nvidia-smi
          containerPath: /usr/bin/nvidia-smi
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/bin/nvidia-xconfig
          containerPath: /usr/bin/nvidia-xconfig
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /etc/OpenCL/vendors/nvidia.icd
          containerPath: /etc/OpenCL/vendors/nvidia.icd
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/vulkan/icd.d/nvidia_icd.json
          containerPath: /etc/vulkan/icd.d/nvidia_icd.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/vulkan/implicit_layer.d/nvidia_layers.json
          containerPath: /etc/vulkan/implicit_layer.d/nvidia_layers.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libEGL_nvidia.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libEGL_nvidia.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libGLESv1_CM_nvidia.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libGLESv1_CM_nvidia.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libGLESv2_nvidia.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libGLESv2_nvidia.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libGLX_nvidia.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libGLX_nvidia.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libcuda.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libcuda.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libcudadebugger.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libcudadebugger.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvcuvid.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvcuvid.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-allocator.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-allocator.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-cfg.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-cfg.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-gbm.so.1.1.2
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-gbm.so.1.1.2
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-wayland.so.1.1.19
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-wayland.so.1.1.19
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-xcb.so.1.0.1
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-xcb.so.1.0.1
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-xlib.so.1.0.1
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-egl-xlib.so.1.0.1
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-eglcore.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-eglcore.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-encode.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-encode.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-fbc.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-fbc.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-glcore.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-glcore.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-glsi.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-glsi.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-glvkspirv.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-glvkspirv.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-gpucomp.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-gpucomp.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-ml.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-ml.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-ngx.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-ngx.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-nscq.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-nscq.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-nvvm.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-nvvm.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-nvvm70.so.4
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-nvvm70.so.4
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-opencl.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-opencl.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-opticalflow.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-opticalflow.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-pkcs11-openssl3.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-pkcs11-openssl3.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-pkcs11.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-pkcs11.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-ptxjitcompiler.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-ptxjitcompiler.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-rtcore.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-rtcore.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-sandboxutils.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-sandboxutils.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-tls.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-tls.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvidia-vulkan-producer.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvidia-vulkan-producer.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/libnvoptix.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/libnvoptix.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/nvidia/nvoptix.bin
          containerPath: /usr/share/nvidia/nvoptix.bin
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /lib/firmware/nvidia/580.95.05/gsp_ga10x.bin
          containerPath: /lib/firmware/nvidia/580.95.05/gsp_ga10x.bin
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /lib/firmware/nvidia/580.95.05/gsp_tu10x.bin
          containerPath: /lib/firmware/nvidia/580.95.05/gsp_tu10x.bin
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/vdpau/libvdpau_nvidia.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/vdpau/libvdpau_nvidia.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/X11/xorg.conf.d/10-nvidia.conf
          containerPath: /usr/share/X11/xorg.conf.d/10-nvidia.conf
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/egl/egl_external_platform.d/10_nvidia_wayland.json
          containerPath: /usr/share/egl/egl_external_platform.d/10_nvidia_wayland.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/egl/egl_external_platform.d/15_nvidia_gbm.json
          containerPath: /usr/share/egl/egl_external_platform.d/15_nvidia_gbm.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/egl/egl_external_platform.d/20_nvidia_xcb.json
          containerPath: /usr/share/egl/egl_external_platform.d/20_nvidia_xcb.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/egl/egl_external_platform.d/20_nvidia_xlib.json
          containerPath: /usr/share/egl/egl_external_platform.d/20_nvidia_xlib.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/share/glvnd/egl_vendor.d/10_nvidia.json
          containerPath: /usr/share/glvnd/egl_vendor.d/10_nvidia.json
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/nvidia/xorg/libglxserver_nvidia.so.580.95.05
          containerPath: /usr/lib/x86_64-linux-gnu/nvidia/xorg/libglxserver_nvidia.so.580.95.05
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
        - hostPath: /usr/lib/x86_64-linux-gnu/nvidia/xorg/nvidia_drv.so
          containerPath: /usr/lib/x86_64-linux-gnu/nvidia/xorg/nvidia_drv.so
          options:
            - ro
            - nosuid
            - nodev
            - rbind
            - rprivate
