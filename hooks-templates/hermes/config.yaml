hooks:
  pre_llm_call:
    - command: "{{command without shell}}"
      timeout: 3
  pre_approval_request:
    - command: "{{command without shell}}"
      timeout: 3
  post_approval_response:
    - command: "{{command without shell}}"
      timeout: 3
  on_session_end:
    - command: "{{command without shell}}"
      timeout: 3
  on_session_reset:
    - command: "{{command without shell}}"
      timeout: 3
