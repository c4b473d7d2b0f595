# Wraps the trees that scripts/package has staged; it builds nothing.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none

Name: accel-container-toolkit
Version: @VERSION@
Release: 1
Summary: Intel Gaudi, NVIDIA and AMD accelerators for containers
License: Apache-2.0
Packager: @MAINTAINER@
Suggests: (runc or crun)

%description
An OCI runtime wrapper, an OCI hook and a command line tool that give
containers their accelerators, driver libraries and shared memory under
Docker, containerd, CRI-O, Podman and Apptainer.

Run "accel-ctk configure ENGINE" to register the runtime. What each release
changes is in /usr/share/doc/accel-container-toolkit/CHANGELOG.md.

%package compat
Summary: Vendors' program names for the Accel Container Toolkit
BuildArch: noarch
Requires: %{name} >= %{version}
Requires(pre,post,preun): %{name}
Conflicts: @VENDOR_PACKAGES@

%description compat
Links named as the programs of NVIDIA's, Intel Gaudi's and AMD's container
toolkits, for "docker run --gpus" and for configurations that name those
programs. It cannot be installed beside the vendors' toolkits.

%install
cp -a %{_sourcedir}/toolkit/. %{_sourcedir}/compat/. %{buildroot}

%post -f %{_sourcedir}/toolkit-scripts/postinst
%preun -f %{_sourcedir}/toolkit-scripts/prerm
%postun -f %{_sourcedir}/toolkit-scripts/postrm

%pre compat -f %{_sourcedir}/compat-scripts/preinst
%post compat -f %{_sourcedir}/compat-scripts/postinst
%preun compat -f %{_sourcedir}/compat-scripts/prerm
%postun compat -f %{_sourcedir}/compat-scripts/postrm

%files
%dir /etc/accel-container-runtime
%config(noreplace) /etc/accel-container-runtime/config.toml
/usr/bin/accel-*
/usr/lib/systemd/system/accel-*
/usr/lib/systemd/system/multi-user.target.wants/accel-*
/usr/lib/tmpfiles.d/*
/usr/lib/udev/rules.d/*
/usr/share/accel-container-toolkit
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/zsh/site-functions/*
%doc /usr/share/doc/accel-container-toolkit
%doc /usr/share/man/man1/accel-*

%files compat
/usr/bin/{amd,habana,nvidia}-*
%doc /usr/share/man/man1/{amd,habana,nvidia}-*
