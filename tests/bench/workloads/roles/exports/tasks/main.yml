- name: Check the exports
  assert: {that: "exports_paths | select('match', '/') | list == exports_paths", quiet: true}
- name: Size the server
  set_fact:
    nfs_threads: "{{ [groups.compute | length, 8] | max }}"
- name: Write the exports
  template: {src: exports.j2, dest: "{{ base }}/exports", mode: "0644"}
  notify: Export again
- name: Turn quotas on
  command: "echo quotaon"
  when: exports_quotas
- name: Listen on RDMA
  command: "echo rdma"
  when: exports_rdma
- name: Say what is served
  debug: {msg: "{{ exports_paths | length }} paths, {{ nfs_threads }} threads"}
