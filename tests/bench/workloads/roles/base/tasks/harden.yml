- name: Forbid root passwords
  lineinfile: {path: "{{ base }}/sshd_config", line: "PermitRootLogin prohibit-password", create: true, mode: "0644"}
- name: Forbid X11 forwarding
  lineinfile: {path: "{{ base }}/sshd_config", line: "X11Forwarding no", create: true, mode: "0644"}
- name: Limit login attempts
  lineinfile: {path: "{{ base }}/sshd_config", line: "MaxAuthTries 3", create: true, mode: "0644"}
- name: Forbid core files
  lineinfile: {path: "{{ base }}/limits.conf", line: "* hard core 0", create: true, mode: "0644"}
- name: Block USB storage
  lineinfile: {path: "{{ base }}/modprobe.conf", line: "blacklist usb-storage", create: true, mode: "0644"}
- name: Audit changes to accounts
  lineinfile: {path: "{{ base }}/audit.rules", line: "-w /etc/passwd -p wa", create: true, mode: "0644"}
- name: Tighten the umask
  lineinfile: {path: "{{ base }}/login.defs", line: "UMASK 027", create: true, mode: "0644"}
- name: Restrict cron
  lineinfile: {path: "{{ base }}/cron.allow", line: "root", create: true, mode: "0644"}
