- hosts: all
  gather_facts: false
  tasks:
    - assert: {that: [number > 0, number != 2], fail_msg: "not {{ number }}"}
    - block:
        - fail: {msg: "stop {{ number }}"}
          when: number > 4
      rescue:
        - note: {say: rescue, value: "{{ ansible_failed_task.action }} {{ ansible_failed_result.msg }}"}
    - assert: {that: item != number, quiet: true}
      loop: [1, 7]
      ignore_errors: true
      register: looped
    - note: {say: done, value: "{{ looped.results | map(attribute='failed') | list }}"}
