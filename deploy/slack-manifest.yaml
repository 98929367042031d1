# Paste this at https://api.slack.com/apps > Create New App > From a manifest. docs/slack.md has the steps.
display_information:
  name: Footnote
  description: Answers questions from company documents, with sources.
features:
  bot_user:
    display_name: Footnote
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /footnote
      description: Ask privately, or see what Footnote knows about you
      usage_hint: "[question] | following | memory | forget me | sign in | help"
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - commands
      - reactions:write
      # Follow-ups in a thread, and checking whether an uncertain post arrived
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      # Who is in a conversation, and whether it is shared with another organisation
      - channels:read
      - groups:read
      - mpim:read
      # A direct message when a channel will not take the reply
      - im:write
      # Whether the asker is a guest, and their user groups
      - users:read
      - usergroups:read
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  org_deploy_enabled: false
  token_rotation_enabled: false
