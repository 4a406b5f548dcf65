# Model-written specifications with model-made labels. A value that is not listed is expected to be empty.
# `tuning` was labelled before the rules were written. `held_out` was labelled afterwards, and no rule was fitted to it.
tuning:
- spec: Create a task management app with user authentication, task lists and due dates using React, Node.js and PostgreSQL
  labels: {project_name: task management app, project_type: app, frontend: [React], backend: [Node.js], database: [PostgreSQL], features: [user authentication, task lists, due dates]}
- spec: Build a recipe website with search, ratings, and comments. Use Next.js and Postgres.
  labels: {project_name: recipe website, project_type: website, frontend: [Next.js], database: [PostgreSQL], features: [search, ratings, comments]}
- spec: I want to build an inventory API in Go. Store things in MySQL, not MongoDB.
  labels: {project_name: inventory API, project_type: api, backend: [Go], database: [MySQL], constraints: [not MongoDB]}
- spec: Create a landing page for our bakery. Visitors go to the page and we need to react quickly to their orders.
  labels: {project_name: landing page, project_type: website, requirements: [react quickly to their orders]}
- spec: Make it better.
  labels: {}
- spec: Build a notification service with FastAPI and Redis. It must deliver each message within 5 seconds.
  labels: {project_name: notification service, project_type: service, backend: [FastAPI], database: [Redis], requirements: [deliver each message within 5 seconds]}
- spec: |
    # Lumen

    A web app for tracking household energy.

    ## Features
    - Live consumption chart
    - Monthly reports
    - Alerts by e-mail

    ## Requirements
    - Works on phones
    - Loads in under 2 seconds

    ## Constraints
    - No third-party trackers

    ## Tech stack
    - Frontend: Vue 3
    - Backend: Django
    - Database: PostgreSQL 16
  labels: {project_name: Lumen, project_type: app, frontend: [Vue], backend: [Django], database: [PostgreSQL], features: [Live consumption chart, Monthly reports, Alerts by e-mail], requirements: [Works on phones, Loads in under 2 seconds], constraints: [No third-party trackers]}
- spec: build a chat app called Pigeon with rooms, typing indicators and file uploads. svelte + express + mongo
  labels: {project_name: Pigeon, project_type: app, frontend: [Svelte], backend: [Express], database: [MongoDB], features: [rooms, typing indicators, file uploads]}
- spec: Create a CLI tool that renames photos by date. Written in Rust. It should never overwrite a file.
  labels: {project_name: CLI tool, project_type: cli, backend: [Rust], constraints: [never overwrite a file]}
- spec: We are building a booking platform for yoga studios. Customers can express interest in a class, and the spring schedule should be visible to everyone.
  labels: {project_name: booking platform, project_type: app, requirements: [the spring schedule should be visible to everyone]}
- spec: Build a REST API for invoices using Spring Boot and Oracle Database. Do not use Kafka.
  labels: {project_name: REST API, project_type: api, backend: [Spring Boot], database: [Oracle], constraints: [Do not use Kafka]}
- spec: |
    Create an online bookshop:
    * browse by genre
    * shopping cart
    * checkout with Stripe
    Backend in Ruby on Rails.
  labels: {project_name: online bookshop, backend: [Rails], features: [browse by genre, shopping cart, checkout with Stripe]}
- spec: Develop a fitness tracker mobile app in Flutter with step counting and weekly goals, backed by Firebase.
  labels: {project_name: fitness tracker mobile app, project_type: app, frontend: [Flutter], database: [Firebase], features: [step counting, weekly goals]}
- spec: Build a URL shortener service. Use SQLite instead of Postgres, and Flask for the server.
  labels: {project_name: URL shortener service, project_type: service, backend: [Flask], database: [SQLite]}
- spec: Migrate the admin dashboard from Angular to React.
  labels: {frontend: [React], project_type: app}
- spec: Create a portfolio site with Astro and Tailwind CSS. No database. The budget is $500.
  labels: {project_name: portfolio site, project_type: website, frontend: [Astro, Tailwind CSS], constraints: [No database, The budget is $500]}
- spec: |
    Project name: Harbor Ledger
    Type: API

    Must-haves:
    1. Audit log of every change
    2. OAuth2 sign-in

    Stack: ASP.NET Core, SQL Server
  labels: {project_name: Harbor Ledger, project_type: api, backend: [ASP.NET], database: [SQL Server], requirements: [Audit log of every change, OAuth2 sign-in]}
- spec: Please build "Trailhead", a hiking app with offline maps, GPX import and photo notes. React Native on the client, Supabase for data.
  labels: {project_name: Trailhead, project_type: app, frontend: [React Native], database: [Supabase], features: [offline maps, GPX import, photo notes]}
- spec: Fix the bug where the next button does nothing on the last node of the graph.
  labels: {}
- spec: Create a payments microservice with NestJS, DynamoDB and idempotent retries. It must be PCI compliant.
  labels: {project_name: payments microservice, project_type: service, backend: [NestJS], database: [DynamoDB], features: [idempotent retries], requirements: [be PCI compliant]}
- spec: Build a blog with Laravel and MariaDB. We don't want React or Vue.
  labels: {project_name: blog, project_type: website, backend: [Laravel], database: [MariaDB], constraints: [don't want React or Vue]}
- spec: Go through the docs and create a summary of the billing rules.
  labels: {project_name: summary}
- spec: |
    # Project: Clinic Scheduler

    ## Overview
    Build a scheduling application for small clinics. Staff should be able to book in three clicks.

    ## Core features
    1. **Calendar** - day and week views
    2. **Reminders** - by SMS

    ## Out of scope
    - Billing

    ## Technology
    Nuxt, Python (FastAPI), postgres.
  labels: {project_name: Clinic Scheduler, project_type: app, frontend: [Nuxt], backend: [Python, FastAPI], database: [PostgreSQL], features: [Calendar - day and week views, Reminders - by SMS], requirements: [Staff should be able to book in three clicks], constraints: ["Out of scope: Billing"]}
- spec: Create a Python library for parsing bank statements. It cannot depend on pandas.
  labels: {project_name: Python library, project_type: library, backend: [Python], constraints: [cannot depend on pandas]}
- spec: Build a real-time whiteboard app with Phoenix and Elixir, with cursors, sticky notes and export to PNG.
  labels: {project_name: real-time whiteboard app, project_type: app, backend: [Phoenix, Elixir], features: [cursors, sticky notes, export to PNG]}
- spec: Create a customer portal for our Phoenix office. Customers need to see their invoices.
  labels: {project_name: customer portal, project_type: website, requirements: [see their invoices]}
- spec: build me a todo app in reactjs and nodejs w/ mongodb
  labels: {project_name: todo app, project_type: app, frontend: [React], backend: [Node.js], database: [MongoDB]}
- spec: Create a search service on Elasticsearch and Kotlin, including typo tolerance and synonyms. The deadline is 1 March.
  labels: {project_name: search service, project_type: service, backend: [Kotlin], database: [Elasticsearch], features: [typo tolerance, synonyms], constraints: [The deadline is 1 March]}
- spec: Build a rust removal guide website with photos and videos.
  labels: {project_name: rust removal guide website, project_type: website, features: [photos, videos]}
- spec: |
    Build a GraphQL API for a library catalogue.

    ```sql
    -- the old MySQL schema
    SELECT * FROM books;
    ```

    Requirements:
    - Paginate every list
    - Rate limit by key

    We will use Golang and CockroachDB.
  labels: {project_name: GraphQL API, project_type: api, backend: [Go], database: [CockroachDB], requirements: [Paginate every list, Rate limit by key]}
- spec: Create an expense tracking application. Features include receipt scanning, budgets and CSV export. Angular frontend, Java backend, MongoDB.
  labels: {project_name: expense tracking application, project_type: app, frontend: [Angular], backend: [Java], database: [MongoDB], features: [receipt scanning, budgets, CSV export]}
- spec: Build a wedding website without WordPress. It has to work with screen readers.
  labels: {project_name: wedding website, project_type: website, requirements: [work with screen readers], constraints: [without WordPress]}
held_out:
- spec: We'd like you to create a volunteer scheduling app for a food bank, with shift sign-ups, SMS reminders and an admin report. Stack is Vue and Laravel on MySQL.
  labels: {project_name: volunteer scheduling app, project_type: app, frontend: [Vue], backend: [Laravel], database: [MySQL], features: [shift sign-ups, SMS reminders, admin report]}
- spec: Build a webhook relay service in Node. Events go into Redis. It should retry failed deliveries for a day.
  labels: {project_name: webhook relay service, project_type: service, backend: [Node.js], database: [Redis], requirements: [retry failed deliveries for a day]}
- spec: A simple website for a dentist. Needs online booking and a price list.
  labels: {project_type: website, features: [online booking, price list]}
- spec: |
    # Orchard - Product Requirements

    Orchard is a web application that helps growers plan harvests.

    ### Key features
    - Block map
    - Yield forecast

    ### Non-functional requirements
    - Usable offline

    ### Architecture
    The frontend is SvelteKit. The API is written in Go and talks to Postgres.
  labels: {project_name: Orchard, project_type: app, frontend: [SvelteKit], backend: [Go], database: [PostgreSQL], features: [Block map, Yield forecast], requirements: [Usable offline]}
- spec: create an api for a parking garage using fastapi + sqlite. no auth needed for now
  labels: {project_name: api, project_type: api, backend: [FastAPI], database: [SQLite], constraints: [no auth needed for now]}
- spec: Build a language learning app with flashcards, streaks & leaderboards. We tried Firebase before and hated it, so use Supabase.
  labels: {project_name: language learning app, project_type: app, database: [Supabase], features: [flashcards, streaks, leaderboards]}
- spec: Create a documentation site with Next.js (not Gatsby). Pages must load without JavaScript.
  labels: {project_name: documentation site, project_type: website, frontend: [Next.js], requirements: [load without JavaScript], constraints: [not Gatsby]}
- spec: Add dark mode to the settings screen so that users can go to bed without being blinded.
  labels: {}
- spec: I need a command-line tool for syncing two folders, in Python. It must not follow symbolic links.
  labels: {project_name: command-line tool, project_type: cli, backend: [Python], constraints: [must not follow symbolic links]}
- spec: |
    Build a helpdesk platform named Beacon.

    Features:
    - Ticket inbox
    - Canned replies
    - SLA timers

    Constraints:
    - Self-hosted only

    Tech: React, Django, PostgreSQL, Redis
  labels: {project_name: Beacon, project_type: app, frontend: [React], backend: [Django], database: [PostgreSQL, Redis], features: [Ticket inbox, Canned replies, SLA timers], constraints: [Self-hosted only]}
- spec: Develop an order tracking microservice with Spring Boot and Cassandra that publishes status changes.
  labels: {project_name: order tracking microservice, project_type: service, backend: [Spring Boot], database: [Cassandra]}
- spec: Let's build a pub quiz app with teams, timed rounds, and a live scoreboard in Angular and Express. Avoid paid services.
  labels: {project_name: pub quiz app, project_type: app, frontend: [Angular], backend: [Express], features: [teams, timed rounds, live scoreboard], constraints: [Avoid paid services]}
