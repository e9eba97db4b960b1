# Real modules, which over ssh run in threads, at each kind of meeting.
- hosts: all
  gather_facts: false
  serial: 4
  any_errors_fatal: true
  tasks:
    - command: "echo {{ inventory_hostname }}"
      register: elected
      run_once: true
    - command: "expr {{ number }} + {{ item }}"
      loop: [1, 2]
      register: sums
      notify: record
    - copy:
        dest: "{{ out }}/{{ inventory_hostname }}"
        content: >-
          {{ elected.stdout }}
          {{ ansible_play_batch | map('extract', hostvars, ['sums', 'results', 1, 'stdout']) | join }}
    - lineinfile: {path: "{{ out }}/turns", line: "{{ inventory_hostname }}", create: true}
      throttle: 1
      delegate_to: head
    - block:
        - command: "test {{ number }} != 5"
      always:
        - note: {say: cleaned}
    - note: {say: last}
  handlers:
    - name: record
      shell: "echo {{ sums.results | length }} > {{ out }}/handled.{{ inventory_hostname }}"
