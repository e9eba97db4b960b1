- name: Name the server
  lineinfile: {path: "{{ base }}/pbs.conf", line: "PBS_SERVER={{ groups.frontend | first }}", create: true, mode: "0644"}
