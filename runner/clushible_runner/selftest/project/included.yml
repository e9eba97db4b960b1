- name: an included task
  set_fact: {included: "{{ included | default([]) + [item] }}"}
  changed_when: true
  notify: a topic
